//! What two SidecarSets may not both bring to one pod.

use std::collections::HashMap;
use std::sync::Arc;

use super::WRITES;
use super::encoding::encoded;
use super::index::{SidecarSets, Stored};
use super::overlap::Reach;
use super::spec::only_namespace;
use super::types::{SidecarContainer, SidecarSet, SidecarSetSpec};
use crate::admission::Check;
use crate::document::{List, Text};
use crate::formats::selector::{Requirement, Selector};
use crate::formats::text::quoted;
use crate::rules::namespace_labels::NAME_LABEL;
use crate::rules::pod_spec::types::Volume;
use crate::rules::{Action, Context, Done, Rule, Stop, rule};

pub const RULE: Rule = Rule {
    summary: "SidecarSets that may match the same pod do not contend for a container, a volume or an annotation",
    why: "Where both their pod selectors and their namespace selectors overlap, two SidecarSets may not share the name \
          of a container or of an init container, give one volume name different contents, or patch one annotation if \
          either overwrites it and neither uses `Retain`. Selectors overlap unless a key keeps them apart: `app=web` \
          overlaps `tier=front`, and not `app=db`.",
    targets: WRITES,
    needs: &[SidecarSets::NEED],
    action: Action::Validate(check_conflicts),
    ..rule!("kruise/sidecarset-conflicts")
};

fn check_conflicts(cx: &Context<'_>, check: &mut Check) -> Done {
    let set: SidecarSet<'_> = cx.object()?;
    let neighbours = neighbours(cx, set)?;
    if !neighbours.is_empty() {
        let mut claims = Claims::of(set.spec());
        for other in neighbours {
            claims.contest(other.document().view::<SidecarSet<'_>>().spec(), &other.name, check);
        }
    }
    Ok(())
}

/// The other SidecarSets that may match a pod of this one. One whose selectors are broken matches no pod.
fn neighbours(cx: &Context<'_>, set: SidecarSet<'_>) -> Result<Vec<Arc<Stored>>, Stop> {
    let namespaces = match only_namespace(cx, set.spec()) {
        Some(only) => {
            Requirement::new(NAME_LABEL, "In", [only.get()]).map(|term| Selector { requirements: vec![term] })
        }
        None => set.spec().namespace_selector().compile(),
    };
    let pods = set.spec().selector().compile().ok().filter(|pods| !pods.is_empty());
    let (Some(pods), Ok(namespaces)) = (pods, namespaces) else { return Ok(Vec::new()) };
    let (name, pods, namespaces) = (set.metadata().name().get(), Reach::of(&pods), Reach::of(&namespaces));
    let is_neighbour = |other: &&Arc<Stored>| {
        other.namespaces.as_ref().is_ok_and(|other| namespaces.overlaps(other))
            && other.pods.as_ref().is_ok_and(|other| !other.is_empty() && pods.overlaps(other))
            && *other.name != *name
    };
    Ok(cx.cluster.read(|sets: &SidecarSets| sets.all().filter(is_neighbour).cloned().collect())?)
}

/// What a SidecarSet brings to a pod, by name. A claim that has met a conflict is dropped, so it is reported once.
struct Claims<'a> {
    init_containers: HashMap<&'a str, Text<'a>>,
    containers: HashMap<&'a str, Text<'a>>,
    /// Each with its JSON as Kruise writes it, in which `1024Mi` is `1Gi` and is not `1073741824`.
    volumes: HashMap<&'a str, (Volume<'a>, String)>,
    annotations: HashMap<&'a str, Written<'a>>,
}

#[derive(Clone, Copy)]
struct Written<'a> {
    value: Text<'a>,
    overwrites: bool,
}

impl<'a> Claims<'a> {
    fn of(spec: SidecarSetSpec<'a>) -> Self {
        let names = |sidecars: List<'a, SidecarContainer<'a>>| {
            sidecars.iter().map(|sidecar| (sidecar.name().get(), sidecar.name())).collect()
        };
        let volumes =
            spec.volumes().iter().map(|volume| (volume.name().get(), (volume, encoded(volume, &[]).to_string())));
        Self {
            init_containers: names(spec.init_containers()),
            containers: names(spec.containers()),
            volumes: volumes.collect(),
            annotations: written_annotations(spec).collect(),
        }
    }

    fn contest(&mut self, other: SidecarSetSpec<'_>, name: &str, check: &mut Check) {
        let rival = format_args!("SidecarSet {}, which may match the same pods", quoted(name));
        let lists = [(&mut self.init_containers, other.init_containers()), (&mut self.containers, other.containers())];
        for (own, theirs) in lists {
            for field in theirs.iter().filter_map(|sidecar| own.remove(sidecar.name().get())) {
                check
                    .deny(field, format_args!("{field} is taken by {rival}"))
                    .remedy("rename it, or select different pods");
            }
        }
        for theirs in other.volumes() {
            let key = theirs.name().get();
            if self.volumes.get(key).is_some_and(|(_, own)| *own != encoded(theirs, &[]).to_string())
                && let Some((own, _)) = self.volumes.remove(key)
            {
                let problem = format_args!("{} has other contents in {rival}", own.name());
                check.deny(own, problem).remedy("rename it, or make the two the same");
            }
        }
        for (key, theirs) in written_annotations(other) {
            if self.annotations.get(key).is_some_and(|own| own.overwrites || theirs.overwrites)
                && let Some(own) = self.annotations.remove(key)
            {
                let problem = format_args!("is also written by {rival}");
                check.deny(own.value, problem).remedy("use Retain in one, or MergePatchJson in both");
            }
        }
    }
}

/// Those that are written even if the pod has them.
fn written_annotations(spec: SidecarSetSpec<'_>) -> impl Iterator<Item = (&str, Written<'_>)> {
    let patches = spec.patch_pod_metadata().iter().filter(|patch| patch.patch_policy().or("Retain") != "Retain");
    patches.flat_map(|patch| {
        let overwrites = patch.patch_policy() == "Overwrite";
        patch.annotations().iter().map(move |(key, value)| (key, Written { value, overwrites }))
    })
}
