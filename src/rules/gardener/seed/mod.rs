//! Seeds: `v1beta1` as Gardener v1.149 judges it, `v1alpha1` as v1.15 did, and the templates that become Seeds.
//!
//! A *template* is a Seed inside a Gardenlet, a ManagedSeed, a ManagedSeedSet or gardenlet's configuration. `judged`
//! finds the Seed in a request and says which [form](judged::Form) it has, so that one set of rules serves them all.

mod defaults;
mod dns;
mod in_use;
mod judged;
mod metadata;
mod mistakes;
mod networks;
mod settings;
mod spec;
mod types;
mod updates;
mod v1alpha1;

use crate::rules::gardener::references::{Referable, SECRET};
use crate::rules::resources::{GARDENLET, GARDENLET_CONFIGURATION, MANAGED_SEED, MANAGED_SEED_SET, SEED};
use crate::rules::{Hook, Rule, Target};

pub const RULES: &[&Rule] = &[
    &defaults::DEFAULTS,
    &metadata::METADATA,
    &spec::SPEC,
    &spec::BACKUP,
    &networks::NETWORKS,
    &dns::DNS,
    &settings::SETTINGS,
    &updates::UPDATES,
    &in_use::IN_USE,
    &mistakes::BLOCK_CIDRS,
    &mistakes::HOST_BITS,
    &mistakes::NAME_LENGTH,
    &mistakes::SHOOT_DEFAULTS,
    &mistakes::TAINT_KEYS,
    &mistakes::UNKNOWN_FIELDS,
];

/// The hook for Seeds matches their version exactly: the two versions come from different releases, and nothing
/// converts between them.
const SEEDS: Hook = Hook { exact_version: true, ..Hook::named("seeds") };

const SEEDS_AND_TEMPLATES: &[Target] = &[
    Target::writes(SEED).through(&SEEDS),
    Target::writes(GARDENLET_CONFIGURATION).through(&Hook::FILES),
    Target::writes(GARDENLET).through(&Hook::FILES),
    Target::writes(MANAGED_SEED).through(&Hook::FILES),
    Target::writes(MANAGED_SEED_SET).through(&Hook::FILES),
];

const WORKLOAD_IDENTITY: Referable =
    Referable { kind: "WorkloadIdentity", api_version: "security.gardener.cloud/v1alpha1" };
const INTERNAL_SECRET: Referable = Referable { kind: "InternalSecret", api_version: "core.gardener.cloud/v1beta1" };
const CONFIG_MAP: Referable = Referable { kind: "ConfigMap", api_version: "v1" };
const CREDENTIALS: &[Referable] = &[SECRET, INTERNAL_SECRET, WORKLOAD_IDENTITY];
