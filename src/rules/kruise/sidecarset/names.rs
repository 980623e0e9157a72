//! Containers of two SidecarSets that would have one name in a pod, where Kruise sees no conflict.

use super::WRITES;
use super::index::SidecarSets;
use super::overlap::RivalSearch;
use super::stored::WatchedSidecarSet;
use super::taken_names::{NameKind, Sharing, TakenByField, TakenName, taken_names};
use super::types::SidecarSet;
use crate::admission::Check;
use crate::formats::text::quoted;
use crate::rules::{Action, Context, Done, Mode, Rule, rule};

pub const RULE: Rule = Rule {
    summary: "SidecarSets that may match the same pod give it no two containers of one name",
    why: "Kruise compares containers with containers and init containers with init containers, but a pod has one set \
          of names for both. It also overlooks that a sidecar `a` under `HotUpgrade` becomes `a-1` and `a-2`. Both \
          SidecarSets are stored, and then every pod that both match is refused.",
    targets: WRITES,
    needs: &[SidecarSets::NEED],
    mode: Mode::Warn,
    action: Action::Validate(check_names),
    ..rule!("kruise/sidecarset-container-names")
};

fn check_names(cx: &Context<'_>, check: &mut Check) -> Done {
    let set: SidecarSet<'_> = cx.object()?;
    let Some(pods) = set.spec().selector().compile_if_selective() else { return Ok(()) };
    let Ok(namespaces) = set.namespaces() else { return Ok(()) };
    let search = RivalSearch::new(set.metadata().name().get(), &pods, &namespaces);
    Ok(cx.cluster.read(|sets: &SidecarSets| {
        for TakenByField { taken, field } in taken_names(set.spec()) {
            for name in taken.container_names() {
                let Some(rival) = rival_for_container(&name, &taken, &search, sets) else { continue };
                let problem = format_args!(
                    "SidecarSet {} also injects a container {}, so a pod that both match would be refused",
                    quoted(&rival.name),
                    quoted(&name)
                );
                check.deny(field, problem).remedy("rename one, or select different pods");
            }
        }
    })?)
}

/// Another SidecarSet that gives a pod a container called `container`, as `own` does, but by taking a different name.
fn rival_for_container<'i>(
    container: &String,
    own: &TakenName,
    search: &RivalSearch<'_>,
    sets: &'i SidecarSets,
) -> Option<&'i WatchedSidecarSet> {
    let injects_it =
        |other: &WatchedSidecarSet| other.taken_names.iter().any(|theirs| theirs.container_names().contains(container));
    // One that takes the very same name is denied by `kruise/sidecarset-conflicts`.
    let mut others = names_that_give(container).filter(|other| other.kind != own.kind || other.name != own.name);
    others.find_map(|theirs| search.first_rival(sets, &theirs, injects_it))
}

/// Each way of taking a name that may give a pod a container called `name`.
fn names_that_give(name: &str) -> impl Iterator<Item = TakenName> {
    let hot_sidecar = name.strip_suffix("-1").or(name.strip_suffix("-2"));
    [name].into_iter().chain(hot_sidecar).flat_map(move |sidecar| {
        let is_hot_pair = sidecar != name;
        [NameKind::InitContainer, NameKind::Container].map(|kind| TakenName {
            kind,
            name: sidecar.into(),
            sharing: Sharing::Never,
            is_hot_pair,
        })
    })
}
