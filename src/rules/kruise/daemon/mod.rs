//! The kinds that tell Kruise's daemon what to do on one node.
//!
//! A NodeImage lists the images that the daemon is to pull, each with its tags. A ContainerRecreateRequest names
//! containers of one pod to restart, and is *tied* to that pod when it is created: it gets a copy of all that the
//! daemon needs to know of the pod.

mod node_image;
mod recreate;
#[cfg(test)]
mod tests;
pub mod types;

use crate::rules::Rule;

pub const RULES: &[&Rule] =
    &[&node_image::DEFAULTS, &node_image::TAGS, &recreate::POD_FACTS, &recreate::SPEC, &recreate::IMMUTABLE];
