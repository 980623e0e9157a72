//! What a Seed must keep while Shoots run on it.

use std::collections::HashSet;

use super::SEEDS;
use super::judged::JudgedSeed;
use super::types::Spec;
use crate::admission::Check;
use crate::cluster::{Lookup, LookupError, Lookups, Query};
use crate::document::{Document, Text, View, views};
use crate::formats::text::{listed, quoted};
use crate::rules::gardener::blockers::Blockers;
use crate::rules::resources::{MANAGED_SEED, SEED, SHOOT};
use crate::rules::{Action, Context, Done, Hook, Need, Rule, Target, rule};

pub const IN_USE: Rule = Rule {
    summary: "A Seed that Shoots run on is not deleted, and keeps its zones and the domains that they use",
    why: "The control planes of Shoots live on their Seed. While a Shoot names it in `spec.seedName` or \
          `status.seedName`, the Seed cannot be deleted, lose a zone, change its internal domain, or drop a default \
          domain that the Shoot's own domain is under. The same holds for its ManagedSeed and the template in \
          that. The denial names the Shoots.",
    targets: &[
        Target::deletes(SEED).through(&SEEDS),
        Target::updates(SEED).only_version("v1beta1").through(&SEEDS),
        Target::deletes(MANAGED_SEED).through(&Hook::FILES),
        Target::updates(MANAGED_SEED).through(&Hook::FILES),
    ],
    needs: &[Need::List(SHOOT)],
    action: Action::ValidateAsync(|cx, check| Box::pin(check_in_use(cx, check))),
    ..rule!("gardener/seed-in-use", old)
};

const REMEDY: &str = "first move them to another Seed, or delete them";
/// How many lost zones a message names.
const NAMED_ZONES: usize = 10;
/// No valid domain is longer. Each parent of a Shoot's domain is hashed, so without this limit a very long domain would
/// take quadratic time.
const LONGEST_DOMAIN: usize = 253;

views! {
    struct Shoot { spec: ShootSpec, status: ShootStatus }
    struct ShootSpec { seed_name: Text, dns: ShootDns }
    struct ShootStatus { seed_name: Text }
    struct ShootDns { domain: Text }
}

async fn check_in_use(cx: &Context<'_>, check: &mut Check) -> Done {
    let judged = JudgedSeed::of(cx)?;
    let name = cx.request.object_name();
    if cx.is_delete() {
        let shoots = shoots_on(cx.cluster, name, |_| true).await?;
        if !shoots.is_empty() {
            let kind = &cx.request.kind.kind;
            check.deny_request(format_args!("{kind} {} still hosts Shoots: {shoots}", quoted(name))).remedy(REMEDY);
        }
    } else if let Some(old) = judged.old
        && judged.seed.is_present()
    {
        check_zones_and_internal_domain(cx, judged, old.spec(), check).await?;
        check_default_domains(cx, judged.spec(), old.spec(), check).await?;
    }
    Ok(())
}

async fn check_zones_and_internal_domain(
    cx: &Context<'_>,
    new: JudgedSeed<'_>,
    old: Spec<'_>,
    check: &mut Check,
) -> Done {
    let zones = new.spec().provider().zones();
    let internal = new.spec().dns().internal();
    let was = old.dns().internal();
    let kept: HashSet<&str> = zones.texts().collect();
    let is_lost = |zone: &Text<'_>| !kept.contains(zone.get()) && !new.leaves_to_shoot(zones);
    let lost: Vec<_> = old.provider().zones().iter().filter(is_lost).take(NAMED_ZONES).collect();
    let is_moved = internal.is_set() && was.is_set() && internal.domain() != was.domain();
    if lost.is_empty() && !is_moved {
        return Ok(());
    }
    let shoots = shoots_on(cx.cluster, cx.request.object_name(), |_| true).await?;
    if shoots.is_empty() {
        return Ok(());
    }
    let because = format!("while the Seed hosts Shoots: {shoots}");
    check
        .that(zones)
        .advising(&REMEDY)
        .holds(lost.is_empty(), format_args!("cannot lose {} {because}", listed(&lost, "and")));
    check
        .that(internal.domain())
        .advising(&REMEDY)
        .holds(!is_moved, format_args!("cannot be changed from {} {because}", was.domain()));
    Ok(())
}

async fn check_default_domains<'a>(cx: &Context<'_>, new: Spec<'a>, old: Spec<'a>, check: &mut Check) -> Done {
    let dropped = &default_domains(old) - &default_domains(new);
    if dropped.is_empty() {
        return Ok(());
    }
    let is_under_dropped = |shoot: Shoot<'_>| {
        let domain = shoot.spec().dns().domain().get();
        parent_domains(domain).filter(|parent| parent.len() <= LONGEST_DOMAIN).any(|parent| dropped.contains(parent))
    };
    let shoots = shoots_on(cx.cluster, cx.request.object_name(), is_under_dropped).await?;
    check
        .that(new.dns().defaults())
        .advising(&REMEDY)
        .holds(shoots.is_empty(), format_args!("cannot lose a domain that Shoots use: {shoots}"));
    Ok(())
}

/// The domains that `domain` is under: `example.com` and `com` for `api.example.com`.
fn parent_domains(domain: &str) -> impl Iterator<Item = &str> {
    domain.match_indices('.').map(|(dot, _)| &domain[dot + 1..])
}

fn default_domains(spec: Spec<'_>) -> HashSet<&str> {
    spec.dns().defaults().iter().map(|default| default.domain().get()).collect()
}

/// The Shoots that name `seed` in their spec or their status, and that `is_affected` accepts.
async fn shoots_on(cluster: Lookups<'_>, seed: &str, is_affected: impl Fn(Shoot<'_>) -> bool) -> Lookup<Blockers> {
    let is_in_the_way = |shoot: &Document| {
        let shoot: Shoot<'_> = shoot.view();
        let seed_names = [shoot.spec().seed_name().opt(), shoot.status().seed_name().opt()];
        seed_names.contains(&Some(seed)) && is_affected(shoot)
    };
    let mut shoots = Blockers::default();
    // A large garden cannot list all its Shoots within a webhook's time, so gardener-apiserver is asked to pick them.
    for part in ["spec", "status"] {
        let fields = format!("{part}.seedName={seed}");
        let query = Query { fields: Some(&fields), ..Query::default() };
        match Blockers::find(cluster, SHOOT, query, &is_in_the_way).await {
            // A server that cannot select by this field refuses the list.
            Err(LookupError::Refused { status: 400, .. }) => {
                return Blockers::find(cluster, SHOOT, Query::default(), &is_in_the_way).await;
            }
            found => shoots.add(found?),
        }
    }
    Ok(shoots)
}
