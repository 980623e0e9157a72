//! ManagedSeed: a Shoot that is registered as a Seed.

use super::check_object;
use super::deployment::{BY_TOKEN, NO_BOOTSTRAP, Startup, check_connection, check_deployment};
use super::types::{ManagedGardenlet, ManagedSeed};
use crate::admission::Check;
use crate::document::View;
use crate::formats::text::quoted;
use crate::rules::gardener::operation::{BeforeUpdate, RECONCILE, RENEW_KUBECONFIG, check_operation};
use crate::rules::resources::MANAGED_SEED;
use crate::rules::{Action, Context, Done, Hook, Rule, Target, rule};

pub const RULE: Rule = Rule {
    summary: "A ManagedSeed is in the namespace `garden`, has a Seed template, and keeps its Shoot",
    why: "Gardener deploys a gardenlet into the Shoot, and that registers the Seed in \
          `spec.gardenlet.config.seedConfig`. The Shoot, `bootstrap` and `mergeWithParent` cannot change. The \
          deployment's counts, image and labels are valid. An unknown field draws a warning.",
    targets: &[Target::writes(MANAGED_SEED).through(&Hook::FILES)],
    action: Action::Validate(check_managed_seed),
    ..rule!("gardener/managed-seed")
};

const OPERATIONS: &[&str] = &[RECONCILE, RENEW_KUBECONFIG];

fn check_managed_seed(cx: &Context<'_>, check: &mut Check) -> Done {
    let managed_seed = cx.object::<ManagedSeed<'_>>()?;
    let spec = managed_seed.spec();
    let old = cx.old::<ManagedSeed<'_>>();
    let stored = old.map(|old| BeforeUpdate { metadata: old.metadata(), has_same_spec: spec.same(old.spec()) });
    check_object(managed_seed, managed_seed.metadata(), check);
    check_operation(managed_seed.metadata(), stored, OPERATIONS, check);
    check.that(spec.shoot().name()).required();
    check_gardenlet(spec.gardenlet(), Startup::DEFAULT, check);
    if let Some(old) = old.map(|old| old.spec()) {
        // An old manifest that names no Shoot was invalid and never stored, so naming one now is allowed.
        let was = old.shoot().name();
        check.that(spec.shoot().name()).when(was.is_set()).advising(&"create another ManagedSeed").immutable(was);
        check_startup_is_kept(spec.gardenlet(), old.gardenlet(), check);
    }
    Ok(())
}

/// Checks `spec.gardenlet` of a ManagedSeed or of a set's template. A setting that is left out is taken from `absent`.
pub fn check_gardenlet<'a>(gardenlet: ManagedGardenlet<'a>, absent: Startup<'a>, check: &mut Check) {
    let startup = Startup::of(gardenlet, absent);
    check.that(gardenlet.config().seed_config()).required();
    check.that(gardenlet.bootstrap()).one_of(&[BY_TOKEN, "ServiceAccount", NO_BOOTSTRAP]);
    check_deployment(gardenlet.deployment(), check);
    check_connection(gardenlet.config(), startup, check);
}

fn check_startup_is_kept<'a>(gardenlet: ManagedGardenlet<'a>, old: ManagedGardenlet<'a>, check: &mut Check) {
    let now = Startup::of(gardenlet, Startup::DEFAULT);
    let was = Startup::of(old, Startup::DEFAULT);
    check
        .that(gardenlet.bootstrap())
        .holds(now.bootstrap == was.bootstrap, format_args!("cannot be changed from {}", quoted(was.bootstrap)));
    check.that(gardenlet.merge_with_parent()).holds(
        now.merges_with_parent == was.merges_with_parent,
        format_args!("cannot be changed from {}", was.merges_with_parent),
    );
}
