//! What an update of a Seed may not change.

use super::SEEDS_AND_TEMPLATES;
use super::judged::{Form, JudgedSeed, judge};
use super::types::{Backup, Networks, Spec};
use super::v1alpha1;
use crate::admission::Check;
use crate::document::{Text, View};
use crate::rules::gardener::ranges::IPV4;
use crate::rules::{Action, Rule, rule};

pub const UPDATES: Rule = Rule {
    summary: "A Seed keeps its ranges, IP families, ingress domain and backup location",
    why: "Running control planes have these built in. The node range and the backup can be added later, and then \
          stay. `dns.defaults` cannot be emptied, and the label of a self-hosted shoot cluster cannot be removed.",
    targets: SEEDS_AND_TEMPLATES,
    action: Action::Validate(|cx, check| judge(cx, check, check_update)),
    ..rule!("gardener/seed-updates", old)
};

const SELF_HOSTED: &str = "seed.gardener.cloud/self-hosted-shoot-cluster";

fn check_update(judged: JudgedSeed<'_>, check: &mut Check) {
    let Some(stored) = judged.old else { return };
    let old = stored.spec();
    check_ranges_are_kept(judged, old.networks(), check);
    for domain in ingress_domains(judged.form, judged.spec()) {
        for was in ingress_domains(judged.form, old) {
            check_kept(judged, domain, was, check);
        }
    }
    check_backup_is_kept(judged, old.backup(), check);
    if judged.form == Form::V1alpha1 {
        return;
    }
    let defaults = judged.spec().dns().defaults();
    check.that(defaults).when(old.dns().defaults().is_set()).holds(defaults.is_set(), "cannot be emptied");
    check_families_are_kept(judged, old.networks(), check);
    if !judged.is_template() && stored.metadata().label(SELF_HOSTED).is_some() {
        let label = judged.seed.metadata().labels().entry(SELF_HOSTED);
        check.that(label).holds(label.is_set(), "cannot be removed");
    }
}

/// Checks that `field` is unchanged, unless the new or the old Seed leaves it to a Shoot.
fn check_kept<'a>(judged: JudgedSeed<'a>, field: Text<'a>, was: Text<'a>, check: &mut Check) {
    check.that(field).when(!judged.leaves_to_shoot(field) && !judged.leaves_to_shoot(was)).immutable(was);
}

fn check_ranges_are_kept<'a>(judged: JudgedSeed<'a>, old: Networks<'a>, check: &mut Check) {
    let new = judged.spec().networks();
    check_kept(judged, new.pods(), old.pods(), check);
    check_kept(judged, new.services(), old.services(), check);
    if old.nodes().is_set() {
        check_kept(judged, new.nodes(), old.nodes(), check);
    }
}

fn check_backup_is_kept<'a>(judged: JudgedSeed<'a>, old: Backup<'a>, check: &mut Check) {
    if !old.is_set() {
        return;
    }
    let new = judged.spec().backup();
    if new.is_set() {
        check_kept(judged, new.provider(), old.provider(), check);
        check.that(new.region()).immutable(old.region());
    }
    check.that(new).holds(new.is_set(), "cannot be removed");
}

fn check_families_are_kept<'a>(judged: JudgedSeed<'a>, old: Networks<'a>, check: &mut Check) {
    let new = judged.spec().networks();
    if judged.is_template() {
        // Gardener stores a template without defaults, so even writing out the default family is a change.
        check.that(new.ip_families()).immutable(old.ip_families());
    } else {
        let is_same = defaulted_families(new).eq(defaulted_families(old));
        check.that(new.ip_families()).holds(is_same, "cannot be changed");
    }
}

/// The fields that hold the ingress domain. A `v1alpha1` Seed has two, and may move it from one to the other.
fn ingress_domains(form: Form, spec: Spec<'_>) -> impl Iterator<Item = Text<'_>> {
    let in_ingress = spec.ingress().if_set().map(|ingress| ingress.domain());
    let in_dns =
        if form == Form::V1alpha1 { spec.cast::<v1alpha1::Spec<'_>>().dns().ingress_domain().if_set() } else { None };
    in_ingress.into_iter().chain(in_dns)
}

/// `ipFamilies`, or its default of IPv4 alone.
fn defaulted_families(networks: Networks<'_>) -> impl Iterator<Item = &str> {
    let default = if networks.ip_families().is_empty() { Some(IPV4) } else { None };
    networks.ip_families().texts().chain(default)
}
