//! Which SidecarSets a pod gets, and why it does not get the others.

use std::fmt::{self, Display};
use std::sync::Arc;

use crate::cluster::{Compiled, Lookup, Lookups};
use crate::formats::selector::{BadSelector, Labels, Requirement, Selector};
use crate::formats::text::quoted;
use crate::rules::Context;
use crate::rules::families::Question;
use crate::rules::kruise::sidecarset::index::SidecarSets;
use crate::rules::kruise::sidecarset::stored::WatchedSidecarSet;
use crate::rules::namespace_labels::{NAME_LABEL, NamespaceLabels};
use crate::rules::pod_spec::types::Pod;
use crate::rules::resources::NAMESPACE;

/// What is known of the pod's namespace.
struct PodNamespace<'n> {
    name: &'n str,
    /// Its labels. They are `None` until a selector needs more than the name, or if the namespace is not known.
    labels: Option<Arc<NamespaceLabels>>,
}

impl PodNamespace<'_> {
    /// Whether enough is known of the namespace to test `term`.
    fn can_decide(&self, term: &Requirement) -> bool {
        term.key == NAME_LABEL || self.labels.is_some()
    }

    /// A term of `selector` that the namespace is known to fail.
    fn failed_term<'s>(&self, selector: &'s Selector) -> Option<&'s Requirement> {
        selector.requirements.iter().find(|term| self.can_decide(term) && !term.matches(self))
    }
}

impl Labels for PodNamespace<'_> {
    fn label(&self, key: &str) -> Option<&str> {
        if key == NAME_LABEL { Some(self.name) } else { self.labels.as_ref()?.label(key) }
    }
}

/// Why a SidecarSet does not match a pod.
enum NoMatch<'s> {
    Paused,
    NoSelector,
    BrokenSelector {
        field: &'static str,
        cause: &'s BadSelector,
    },
    /// The pod's labels fail this term.
    Pod(&'s Requirement),
    /// The namespace's labels fail this term.
    Namespace(&'s Requirement),
    /// Everything else matches, but the namespace selector needs labels that are not known.
    NamespaceLabelsUnknown,
}

/// The two selectors of a SidecarSet that matches a pod.
struct SatisfiedSelectors<'s> {
    pods: &'s Selector,
    namespaces: &'s Selector,
}

/// The two selectors of `set`, if the pod satisfies both.
fn judge<'s>(
    set: &'s WatchedSidecarSet,
    pod: &impl Labels,
    namespace: &PodNamespace<'_>,
) -> Result<SatisfiedSelectors<'s>, NoMatch<'s>> {
    let pods = set.pods.as_ref().map_err(|cause| NoMatch::BrokenSelector { field: "selector", cause })?;
    let namespaces =
        set.namespaces.as_ref().map_err(|cause| NoMatch::BrokenSelector { field: "namespaceSelector", cause })?;
    if set.is_paused {
        Err(NoMatch::Paused)
    } else if pods.is_empty() {
        Err(NoMatch::NoSelector)
    } else if let Some(term) = pods.requirements.iter().find(|term| !term.matches(pod)) {
        Err(NoMatch::Pod(term))
    } else if let Some(term) = namespace.failed_term(namespaces) {
        Err(NoMatch::Namespace(term))
    } else if !namespaces.requirements.iter().all(|term| namespace.can_decide(term)) {
        Err(NoMatch::NamespaceLabelsUnknown)
    } else {
        Ok(SatisfiedSelectors { pods, namespaces })
    }
}

/// The SidecarSets that match `pod`, in the order in which they are injected.
pub async fn sidecar_sets(pod: Pod<'_>, cx: &Context<'_>) -> Lookup<Vec<Arc<WatchedSidecarSet>>> {
    let name = if cx.namespace().is_empty() { "default" } else { cx.namespace() };
    let mut namespace = PodNamespace { name, labels: None };
    let labels = pod.metadata().labels();
    let mut sets: Vec<Arc<WatchedSidecarSet>> = Vec::new();
    let mut needs_labels = false;
    cx.cluster.read(|index: &SidecarSets| {
        for set in index.candidates(name, labels) {
            match judge(set, &labels, &namespace) {
                Ok(_) => sets.push(Arc::clone(set)),
                Err(NoMatch::NamespaceLabelsUnknown) => {
                    needs_labels = true;
                    sets.push(Arc::clone(set));
                }
                Err(_) => {}
            }
        }
    })?;
    if sets.is_empty() || !pod.is_active() {
        return Ok(Vec::new());
    }
    if needs_labels {
        namespace.labels = namespace_labels(name, cx.cluster).await?;
        sets.retain(|set| judge(set, &labels, &namespace).is_ok());
    }
    // Those that name their namespaces come first. The index may have given one twice.
    sets.sort_by_cached_key(|set| (set.named_namespaces().is_none(), Arc::clone(&set.name)));
    sets.dedup_by(|one, other| Arc::ptr_eq(one, other));
    Ok(sets)
}

/// The labels of a namespace, from the watch or else from a lookup. A pod can follow its namespace faster than the
/// watch does, and must not go without its sidecars for that.
async fn namespace_labels(name: &str, cluster: Lookups<'_>) -> Lookup<Option<Arc<NamespaceLabels>>> {
    match NamespaceLabels::of(name, cluster)? {
        None => Ok(cluster.get(NAMESPACE, "", name).await?.map(|found| Arc::new(NamespaceLabels::compile(&found)))),
        watched => Ok(watched),
    }
}

/// One line for each SidecarSet, in order of name, that says whether the pod in `question` gets it, and why.
pub fn explain(question: &Question<'_>) -> Vec<String> {
    let Some(rule_namespaces) = question.rule_namespaces else {
        return vec!["no SidecarSet is injected: the rule is off, by a gate or in the configuration".into()];
    };
    match explanations(question, rule_namespaces) {
        Ok(lines) if lines.is_empty() => vec!["there is no SidecarSet in the input or the state".into()],
        Ok(lines) => lines,
        Err(error) => vec![format!("SidecarSets cannot be explained: {error}")],
    }
}

/// The lines of [`explain`]. `rule_namespaces` selects the namespaces in which wicket changes pods.
fn explanations(question: &Question<'_>, rule_namespaces: &Selector) -> Lookup<Vec<String>> {
    let &Question { pod, namespace, cluster, .. } = question;
    let namespace = PodNamespace { name: namespace, labels: NamespaceLabels::of(namespace, cluster)? };
    let labels = pod.labels();
    let is_left_alone = namespace.failed_term(rule_namespaces).is_some();
    let outcome = |set: &WatchedSidecarSet| {
        if is_left_alone {
            return format!("does not match: wicket changes no pod in namespace {}", quoted(namespace.name));
        }
        if pod.is_being_deleted() {
            return "does not match: the pod is being deleted".to_owned();
        }
        match judge(set, &labels, &namespace) {
            Ok(SatisfiedSelectors { pods, namespaces }) if namespaces.is_empty() => {
                format!("matches: the pod matches {pods}")
            }
            Ok(SatisfiedSelectors { pods, namespaces }) => {
                format!("matches: the pod matches {pods}, and its namespace {namespaces}")
            }
            Err(no_match) => format!("does not match: {}", no_match.describe(&labels, &namespace)),
        }
    };
    let line = |set: &Arc<WatchedSidecarSet>| format!("SidecarSet {} {}", set.name, outcome(set));
    cluster.read(|index: &SidecarSets| index.all().map(line).collect())
}

impl NoMatch<'_> {
    fn describe(&self, pod: &impl Labels, namespace: &PodNamespace<'_>) -> String {
        let name = quoted(namespace.name);
        match self {
            Self::Paused => "its injectionStrategy.paused is true".into(),
            Self::NoSelector => "its selector is empty, and so selects no pod".into(),
            Self::BrokenSelector { field, cause } => format!("its {field} is broken: {cause}"),
            Self::Pod(term) => format!("its selector wants {term}, and the pod has {}", label_at(term, pod)),
            Self::Namespace(term) if term.key == NAME_LABEL => {
                format!("its namespaceSelector wants {term}, and the pod is in {name}")
            }
            Self::Namespace(term) => {
                format!("its namespaceSelector wants {term}, and namespace {name} has {}", label_at(term, namespace))
            }
            Self::NamespaceLabelsUnknown => {
                format!("it depends on the labels of namespace {name}, which are not known")
            }
        }
    }
}

/// Describes the label that `labels` has under the key of `term`.
fn label_at(term: &Requirement, labels: &impl Labels) -> impl Display {
    fmt::from_fn(|f| match labels.label(&term.key) {
        Some(value) => write!(f, "{}={}", term.key, quoted(value)),
        None => write!(f, "no label {}", term.key),
    })
}
