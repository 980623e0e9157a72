//! gardenlet's configuration: a file of its own, or a part of the object that deploys the gardenlet.

use std::collections::HashMap;

use super::types::{Gardenlet, GardenletConfiguration, ManagedSeed, ManagedSeedSet, SeedResources};
use super::warn_of_unknown_fields;
use crate::admission::Check;
use crate::rules::resources::{GARDENLET, GARDENLET_CONFIGURATION, MANAGED_SEED, MANAGED_SEED_SET};
use crate::rules::{Action, Context, Done, Hook, Rule, Stop, Target, rule};

pub const RULE: Rule = Rule {
    summary: "gardenlet's configuration has a valid log level and format, and reserves no more than its capacity",
    why: "gardenlet does not start otherwise. It ignores a setting that it does not know, so a misspelt `seedConfig` \
          registers no Seed: an unknown setting at the top level draws a warning. The settings of its controllers and \
          connections are not checked.",
    targets: &[
        Target::writes(GARDENLET_CONFIGURATION).through(&Hook::FILES),
        Target::writes(GARDENLET).through(&Hook::FILES),
        Target::writes(MANAGED_SEED).through(&Hook::FILES),
        Target::writes(MANAGED_SEED_SET).through(&Hook::FILES),
    ],
    action: Action::Validate(check_configuration),
    ..rule!("gardener/gardenlet-configuration")
};

/// The one resource that can be reserved without a stated capacity: Gardener gives a Gardenlet and a ManagedSeed a
/// default capacity of it.
const SHOOTS: &str = "shoots";

/// The configuration in the request, wherever its kind keeps it.
fn configuration<'a>(cx: &Context<'a>) -> Result<GardenletConfiguration<'a>, Stop> {
    type ReadConfiguration<'a> = fn(&Context<'a>) -> Result<GardenletConfiguration<'a>, Stop>;
    let read = cx.by_kind::<ReadConfiguration<'a>>(&[
        (GARDENLET_CONFIGURATION, |cx| cx.object()),
        (GARDENLET, |cx| Ok(cx.object::<Gardenlet<'a>>()?.spec().config())),
        (MANAGED_SEED, |cx| Ok(cx.object::<ManagedSeed<'a>>()?.spec().gardenlet().config())),
        (MANAGED_SEED_SET, |cx| Ok(cx.object::<ManagedSeedSet<'a>>()?.spec().template().spec().gardenlet().config())),
    ])?;
    read(cx)
}

fn check_configuration(cx: &Context<'_>, check: &mut Check) -> Done {
    let config = configuration(cx)?;
    check.that(config.api_version()).one_of(&[&GARDENLET_CONFIGURATION.api_version()]);
    check.that(config.kind()).one_of(&[GARDENLET_CONFIGURATION.kind]);
    check.that(config.log_level()).one_of(&["debug", "info", "error"]);
    check.that(config.log_format()).one_of(&["json", "text"]);
    check_reserved(config.resources(), check);
    warn_of_unknown_fields(config, check);
    Ok(())
}

fn check_reserved(resources: SeedResources<'_>, check: &mut Check) {
    let capacities: HashMap<_, _> = resources.capacity().iter().collect();
    for (name, reserved) in resources.reserved().iter() {
        if let Some(capacity) = capacities.get(name) {
            let expected = format_args!("at most the capacity, {capacity}");
            check.that(reserved).must_be(expected, |reserved| reserved.get() <= capacity.get());
        } else {
            check.that(reserved).holds(name == SHOOTS, "has no capacity to be reserved from");
        }
    }
}
