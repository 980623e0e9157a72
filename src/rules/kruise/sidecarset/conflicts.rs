//! What two SidecarSets may not both bring to one pod.

use super::WRITES;
use super::index::SidecarSets;
use super::overlap::RivalSearch;
use super::stored::WatchedSidecarSet;
use super::taken_names::{NameKind, TakenByField, TakenName, taken_names};
use super::types::SidecarSet;
use crate::admission::Check;
use crate::document::{Text, View};
use crate::formats::text::quoted;
use crate::rules::namespace_labels::NamespaceLabels;
use crate::rules::{Action, Context, Difference, Done, Rule, rule};

pub const RULE: Rule = Rule {
    summary: "SidecarSets that may match the same pod do not contend for a container, a volume or an annotation",
    why: "Where both their pod selectors and their namespace selectors overlap, two SidecarSets may not share the name \
          of a container or of an init container, give one volume name different contents, or patch one annotation if \
          either overwrites it and neither uses `Retain`. Selectors overlap unless a key keeps them apart: `app=web` \
          overlaps `tier=front`, and not `app=db`.",
    targets: WRITES,
    needs: &[SidecarSets::NEED, NamespaceLabels::NEED],
    action: Action::Validate(check_conflicts),
    ..rule!("kruise/sidecarset-conflicts")
};

fn check_conflicts(cx: &Context<'_>, check: &mut Check) -> Done {
    let set: SidecarSet<'_> = cx.object()?;
    let Some(pods) = set.spec().selector().compile_if_selective() else { return Ok(()) };
    let Ok(namespaces) = set.namespaces() else { return Ok(()) };
    let search = RivalSearch::new(set.metadata().name().get(), &pods, &namespaces);
    let namespace_labels = match set.only_namespace() {
        Some(namespace) if !cx.has(Difference::NamespaceAsSelector) => {
            NamespaceLabels::of(namespace.get(), cx.cluster)?
        }
        _ => None,
    };
    // An older Kruise allows a conflict if it finds that the two share no namespace. wicket then only warns.
    let is_excused = |other: &WatchedSidecarSet| {
        !cx.has(Difference::NamespaceAsSelector) && is_apart_by_namespace(set, namespace_labels.as_deref(), other)
    };
    let own = Vec::from_iter(taken_names(set.spec()));
    Ok(cx.cluster.read(|sets: &SidecarSets| {
        for TakenByField { taken, field } in &own {
            if let Some(rival) = search.first_rival(sets, taken, |other| !is_excused(other)) {
                deny(taken, *field, &rival.name, check);
            } else if let Some(rival) = search.first_rival(sets, taken, is_excused) {
                check.as_warnings(|check| deny(taken, *field, &rival.name, check));
            }
        }
    })?)
}

/// Whether an older release, which does not read `spec.namespace` as a selector, finds that `set` and `other` share no
/// namespace. It does when one has a `namespace` and the other a `namespaceSelector`, with one exception: the
/// `namespace` is that of `set`, and its current `labels` match the selector of `other`.
fn is_apart_by_namespace(set: SidecarSet<'_>, labels: Option<&NamespaceLabels>, other: &WatchedSidecarSet) -> bool {
    if other.has_only_namespace {
        return set.spec().namespace_selector().is_set();
    }
    let Ok(selector) = &other.namespaces else { return false };
    set.only_namespace().is_some() && !selector.is_empty() && !labels.is_some_and(|labels| selector.matches(labels))
}

fn deny(taken: &TakenName, field: Text<'_>, rival: &str, check: &mut Check) {
    let rival = format_args!("SidecarSet {}, which may match the same pods", quoted(rival));
    match taken.kind {
        NameKind::InitContainer | NameKind::Container => {
            let problem = format_args!("{field} is taken by {rival}");
            check.deny(field, problem).remedy("rename it, or select different pods");
        }
        NameKind::Volume => {
            let problem = format_args!("{field} has other contents in {rival}");
            check.deny(field, problem).remedy("rename it, or make the two the same");
        }
        NameKind::Annotation => {
            let problem = format_args!("is also written by {rival}");
            check.deny(field, problem).remedy("use Retain in one, or MergePatchJson in both");
        }
    }
}
