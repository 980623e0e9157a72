//! The kinds that deploy a gardenlet, and its configuration. The Seed template in each is left to the rules on Seeds.
//!
//! A Gardenlet deploys a gardenlet on an existing cluster. A ManagedSeed deploys one on a Shoot, and a ManagedSeedSet
//! makes several Shoots, each with its ManagedSeed. Each of the three embeds gardenlet's configuration.
//!
//! gardener-apiserver validates these before any webhook is asked, so they are judged only in files.

mod configuration;
mod deployment;
mod gardenlet;
mod managed_seed;
mod managed_seed_set;
mod types;

use crate::admission::Check;
use crate::admission::meta::ObjectMeta;
use crate::document::View;
use crate::rules::Rule;
use crate::rules::resources::GARDEN_NAMESPACE;

pub const RULES: &[&Rule] = &[&gardenlet::RULE, &managed_seed::RULE, &managed_seed_set::RULE, &configuration::RULE];

/// Checks what the three kinds have in common. An unknown field is only a warning, as a later Gardener may know it.
fn check_object<'a>(object: impl View<'a>, metadata: ObjectMeta<'a>, check: &mut Check) {
    check.that(metadata.namespace()).one_of(&[GARDEN_NAMESPACE]);
    warn_of_unknown_fields(object, check);
}

fn warn_of_unknown_fields<'a>(view: impl View<'a>, check: &mut Check) {
    check.as_warnings(|check| check.known_fields(view, "is not a field that Gardener knows"));
}
