//! ManagedSeedSet: a number of Shoots, each with its ManagedSeed.

use super::check_object;
use super::deployment::{NO_BOOTSTRAP, Startup};
use super::managed_seed::check_gardenlet;
use super::types::{ManagedSeedSet, ManagedSeedSetSpec};
use crate::admission::Check;
use crate::admission::meta::Object;
use crate::document::View;
use crate::rules::metadata::{check_annotations, check_labels, check_selector};
use crate::rules::resources::MANAGED_SEED_SET;
use crate::rules::{Action, Context, Done, Hook, Rule, Target, rule};

pub const RULE: Rule = Rule {
    summary: "A ManagedSeedSet is in the namespace `garden`, and its selector matches its three templates",
    why: "The set finds its ManagedSeeds, Shoots and Seeds by their labels, and its selector and \
          `revisionHistoryLimit` cannot change. Its template is checked as a ManagedSeed that names no Shoot. Of the \
          Shoot template, only the labels are checked, and that it has workers.",
    targets: &[Target::writes(MANAGED_SEED_SET).through(&Hook::FILES)],
    action: Action::Validate(check_set),
    ..rule!("gardener/managed-seed-set")
};

/// What an absent setting counts as in the template, which Gardener validates without a ManagedSeed's defaults.
const UNDEFAULTED: Startup<'static> = Startup { bootstrap: NO_BOOTSTRAP, merges_with_parent: false };
const DEFAULT_REVISIONS: i64 = 10;

fn check_set(cx: &Context<'_>, check: &mut Check) -> Done {
    let set = cx.object::<ManagedSeedSet<'_>>()?;
    let spec = set.spec();
    check_object(set, set.metadata(), check);
    check.that(spec.replicas()).at_least(0);
    check.that(spec.revision_history_limit()).at_least(0);
    check.that(spec.update_strategy().type_()).one_of(&["RollingUpdate"]);
    check.that(spec.update_strategy().rolling_update().partition()).at_least(0);
    check_labels_are_selected(spec, check);

    let template = spec.template().spec();
    check.that(template.shoot()).unset("in a template: the set creates each Shoot");
    check_gardenlet(template.gardenlet(), UNDEFAULTED, check);
    let workers = spec.shoot_template().spec().field("provider").field("workers");
    check.that(workers).holds(workers.node().count() > 0, "needs at least one pool, to run a Seed on");

    if let Some(old) = cx.old::<ManagedSeedSet<'_>>() {
        check_update(spec, old.spec(), check);
    }
    Ok(())
}

fn check_labels_are_selected(spec: ManagedSeedSetSpec<'_>, check: &mut Check) {
    check.that(spec.selector()).has_terms();
    check_selector(spec.selector(), check);
    for metadata in [spec.template().metadata(), spec.shoot_template().metadata()] {
        check_labels(metadata.labels(), check);
        check_annotations(metadata.annotations(), check);
    }
    let Some(selector) = spec.selector().compile_if_selective() else { return };
    let seed = spec.template().spec().gardenlet().config().seed_config().if_set();
    let of_seed = seed.map(|seed| seed.cast::<Object<'_>>().metadata());
    for metadata in [spec.template().metadata(), spec.shoot_template().metadata()].into_iter().chain(of_seed) {
        check.that(metadata.labels()).holds(selector.matches(&metadata.labels()), "must match spec.selector");
    }
}

fn check_update<'a>(spec: ManagedSeedSetSpec<'a>, old: ManagedSeedSetSpec<'a>, check: &mut Check) {
    check.that(spec.selector()).immutable(old.selector());
    let limit = spec.revision_history_limit().opt().unwrap_or(DEFAULT_REVISIONS);
    let old_limit = old.revision_history_limit().opt().unwrap_or(DEFAULT_REVISIONS);
    check
        .that(spec.revision_history_limit())
        .holds(limit == old_limit, format_args!("cannot be changed from {old_limit}"));
    let gardenlet = spec.template().spec().gardenlet();
    let was = old.template().spec().gardenlet();
    check.that(gardenlet.bootstrap()).immutable(was.bootstrap());
    check.that(gardenlet.merge_with_parent()).immutable(was.merge_with_parent());
}
