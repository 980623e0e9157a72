//! The kinds by which traffic reaches pods: Services, Ingresses and NetworkPolicies.
//!
//! Each has one rule, with views of the fields that it reads. A Service's addresses have a file of their own.

pub mod ingress;
pub mod policy;
pub mod service;
mod service_addresses;
