//! What Gardener accepts in a Seed, though it is most likely a mistake. These rules warn unless raised to `enforce`.

use super::judged::{Form, JudgedSeed, judge};
use super::types::{Seed, Spec};
use super::{SEEDS_AND_TEMPLATES, v1alpha1};
use crate::admission::Check;
use crate::document::{List, Text, View};
use crate::formats::cidr::{CIDR, Cidr};
use crate::formats::names::QUALIFIED_NAME;
use crate::rules::{Action, Mode, Rule, rule};

pub const BLOCK_CIDRS: Rule = Rule {
    summary: "Each entry of a Seed's `blockCIDRs` is a range",
    why: "The entries go into the NetworkPolicies that keep control planes away from addresses such as a cloud's \
          metadata service. Gardener does not check them when the Seed is written.",
    targets: SEEDS_AND_TEMPLATES,
    mode: Mode::Warn,
    action: Action::Validate(|cx, check| judge(cx, check, check_blocked_ranges)),
    ..rule!("gardener/seed-block-cidrs")
};

pub const HOST_BITS: Rule = Rule {
    summary: "Each range of a Seed is written from its first address",
    why: "`10.40.3.9/16` means `10.40.0.0/16`, so either the address or the prefix is a slip. A range that an update \
          cannot change draws only a warning, in `enforce` mode too.",
    targets: SEEDS_AND_TEMPLATES,
    mode: Mode::Warn,
    action: Action::Validate(|cx, check| judge(cx, check, check_host_bits)),
    ..rule!("gardener/seed-host-bits")
};

pub const NAME_LENGTH: Rule = Rule {
    summary: "A Seed's name has at most 58 characters",
    why: "Gardener makes the namespace `seed-<name>` for each Seed, and the name of a namespace has at most 63 \
          characters. A Seed that exists already draws only a warning, in `enforce` mode too.",
    targets: SEEDS_AND_TEMPLATES,
    mode: Mode::Warn,
    action: Action::Validate(|cx, check| judge(cx, check, check_name_length)),
    ..rule!("gardener/seed-name-length")
};

pub const SHOOT_DEFAULTS: Rule = Rule {
    summary: "A Seed's `shootDefaults` gives both of its ranges, or neither",
    why: "A Shoot that leaves its networks to the Seed needs a range for pods and one for services. Gardener's \
          scheduler takes it that both are there as soon as the block is.",
    targets: SEEDS_AND_TEMPLATES,
    mode: Mode::Warn,
    action: Action::Validate(|cx, check| judge(cx, check, check_shoot_defaults)),
    ..rule!("gardener/seed-shoot-defaults")
};

pub const TAINT_KEYS: Rule = Rule {
    summary: "The key of each of a Seed's taints is a qualified name",
    why: "Gardener takes any text as the key of a taint, but only a qualified name as the key of a toleration. No \
          Shoot can tolerate a malformed taint.",
    targets: SEEDS_AND_TEMPLATES,
    mode: Mode::Warn,
    action: Action::Validate(|cx, check| judge(cx, check, check_taint_keys)),
    ..rule!("gardener/seed-taint-keys")
};

pub const UNKNOWN_FIELDS: Rule = Rule {
    summary: "A Seed has no unknown or removed field",
    why: "gardener-apiserver drops a field that it does not know, so a misspelt or outdated setting does nothing. \
          The message names the replacement, or the nearest real name. In a garden cluster the field is gone before \
          any webhook sees it: this rule is for files.",
    targets: SEEDS_AND_TEMPLATES,
    mode: Mode::Warn,
    action: Action::Validate(|cx, check| judge(cx, check, check_fields)),
    ..rule!("gardener/seed-unknown-fields")
};

const LONGEST_NAME: usize = 63 - "seed-".len();

fn blocked_ranges(judged: JudgedSeed<'_>) -> List<'_, Text<'_>> {
    match judged.v1alpha1() {
        Some(spec) => spec.block_cidrs(),
        None => judged.spec().networks().block_cidrs(),
    }
}

fn check_blocked_ranges(judged: JudgedSeed<'_>, check: &mut Check) {
    for range in blocked_ranges(judged).iter() {
        check.that(range).is(CIDR);
    }
}

fn check_host_bits(judged: JudgedSeed<'_>, check: &mut Check) {
    let networks = judged.spec().networks();
    let old_ranges = judged.old.map(|old| old.spec().networks().own_ranges());
    for (at, field) in networks.own_ranges().into_iter().enumerate() {
        // Denying what an update cannot mend would block every update, down to the removal of the last finalizer.
        let is_immutable = old_ranges.is_some_and(|old_ranges| old_ranges[at].is_set());
        check.only_warn_if(is_immutable, |check| check_no_host_bits(field, check));
    }
    for field in networks.shoot_ranges().into_iter().chain(blocked_ranges(judged)) {
        check_no_host_bits(field, check);
    }
}

fn check_no_host_bits(field: Text<'_>, check: &mut Check) {
    if let Some(range) = Cidr::parse(field.get())
        && range.has_host_bits()
    {
        check.deny(field, format_args!("{field} has host bits set, and means {range}"));
    }
}

fn check_name_length(judged: JudgedSeed<'_>, check: &mut Check) {
    check.only_warn_if(judged.old.is_some(), |check| {
        check
            .that(judged.name)
            .advising(&"shorten it, so that the namespace seed-<name> can be created")
            .no_longer_than(LONGEST_NAME);
    });
}

fn check_shoot_defaults(judged: JudgedSeed<'_>, check: &mut Check) {
    let [pods, services] = judged.spec().networks().shoot_ranges();
    check.that(pods).when(services.is_set()).holds(pods.is_set(), "is missing, though services is given");
    check.that(services).when(pods.is_set()).holds(services.is_set(), "is missing, though pods is given");
}

fn check_taint_keys(judged: JudgedSeed<'_>, check: &mut Check) {
    for taint in judged.spec().taints().iter() {
        check.that(taint.key()).is(QUALIFIED_NAME);
    }
}

fn check_fields(judged: JudgedSeed<'_>, check: &mut Check) {
    if judged.form == Form::V1alpha1 {
        return check.known_fields(judged.seed.cast::<v1alpha1::Seed<'_>>(), "is not a field of v1alpha1");
    }
    // A template is often a whole Seed, with its `apiVersion` and `kind`, as in Gardener's own manuals.
    check.known_fields(judged.seed.cast::<Seed<'_>>(), "is not a field that Gardener knows");
    check_removed_fields(judged.spec(), check);
}

fn check_removed_fields(spec: Spec<'_>, check: &mut Check) {
    let provider = spec.dns().provider();
    let settings = spec.settings();
    let watchdog = settings.dependency_watchdog();
    let removed = [
        (spec.backup().secret_ref(), "use credentialsRef"),
        (spec.block_cidrs(), "use networks.blockCIDRs"),
        (spec.dns().ingress_domain(), "use ingress.domain"),
        (spec.secret_ref(), "remove it"),
        (provider.secret_ref(), "use credentialsRef"),
        (provider.domains(), "remove it"),
        (provider.zones(), "remove it"),
        (settings.owner_checks(), "remove it"),
        (settings.shoot_dns(), "remove it"),
        (watchdog.endpoint(), "use weeder"),
        (watchdog.probe(), "use prober"),
    ];
    for (field, remedy) in removed {
        check.that(field).advising(&remedy).holds(!field.is_present(), "is no longer a field of a Seed");
    }
}
