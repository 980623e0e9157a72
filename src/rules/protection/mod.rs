//! Deletion protection: a label that keeps an object, and what holds it, from being deleted.

use crate::cluster::{Resource, resources};
use crate::rules::Rule;

pub const RULES: &[&Rule] = &[];

/// What a namespace is searched for, unless the configuration says otherwise.
pub const SEARCHED_KINDS: &[Resource<'static>] = &[resources::DEPLOYMENT];
