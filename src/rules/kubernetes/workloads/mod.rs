//! Pods, and the kinds that make them.
//!
//! Each kind has one rule. The checks of a pod's `spec` come from `rules::pod_spec`, and those that workloads share,
//! such as that the selector matches the template, are in `template`.

pub mod cron_job;
pub mod daemon_set;
pub mod deployment;
pub mod job;
mod job_policies;
pub mod pod;
pub mod replica_set;
pub mod stateful_set;
mod template;
