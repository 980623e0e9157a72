//! The ways to make a pod unavailable, and which of them an update is.

use std::collections::{HashMap, HashSet};

use crate::document::{Map, Quantity, View};
use crate::formats::quantity::Amount;
use crate::rules::pod_spec::types::{Container, Pod};

pub const UNAVAILABLE_LABEL_PREFIX: &str = "unavailable-pod.kruise.io/";
const SOURCE_ANNOTATION: &str = "kubernetes.io/config.source";
/// The resources that can change under a running container, which are also those that decide its pod's QoS class.
const RESIZABLE: [&str; 2] = ["cpu", "memory"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Disruption {
    Delete,
    Evict,
    Update,
    /// An update of resources alone, which restarts no container.
    Resize,
}

#[derive(PartialEq)]
enum QosClass {
    BestEffort,
    Burstable,
    Guaranteed,
}

impl Disruption {
    pub const ALL: [Self; 4] = [Self::Delete, Self::Evict, Self::Update, Self::Resize];

    /// The word for it in a budget's annotation.
    pub fn name(self) -> &'static str {
        match self {
            Self::Delete => "DELETE",
            Self::Evict => "EVICT",
            Self::Update => "UPDATE",
            Self::Resize => "RESIZE",
        }
    }

    /// The disruption that an update is, or `None` if it leaves the pod available. Specs are compared as written, so
    /// `1Gi` is not `1073741824`.
    pub fn of_update(old: Pod<'_>, new: Pod<'_>) -> Option<Self> {
        if is_marked_unavailable(new) && !is_marked_unavailable(old) {
            return Some(Self::Update);
        }
        if old.spec().node().equals(new.spec().node()) {
            return None;
        }
        let is_resize = differ_only_in_resources(old, new)
            && !(is_static(old) || is_static(new))
            && qos_class(old) == qos_class(new)
            && old.spec().containers().iter().zip(new.spec().containers()).all(|(old, new)| keeps_running(old, new));
        Some(if is_resize { Self::Resize } else { Self::Update })
    }
}

pub fn is_marked_unavailable(pod: Pod<'_>) -> bool {
    pod.metadata().labels().iter().any(|(key, _)| key.starts_with(UNAVAILABLE_LABEL_PREFIX))
}

fn differ_only_in_resources(old: Pod<'_>, new: Pod<'_>) -> bool {
    let mut pairs = old.spec().containers().iter().zip(new.spec().containers());
    old.spec().node().equals_but_for(new.spec().node(), &["containers"])
        && old.spec().containers().len() == new.spec().containers().len()
        && pairs.all(|(old, new)| old.node().equals_but_for(new.node(), &["resources"]))
}

/// Whether kubelet got the pod from somewhere other than the API server.
fn is_static(pod: Pod<'_>) -> bool {
    pod.metadata().annotation(SOURCE_ANNOTATION).is_some_and(|source| source != "api")
}

/// Whether a container changes only in resources that it can be given without a restart.
fn keeps_running<'a>(old: Container<'a>, new: Container<'a>) -> bool {
    let needs_no_restart = |resource: &&str| {
        let policy = new.resize_policy().iter().filter(|policy| policy.resource_name() == *resource).last();
        policy.is_none_or(|policy| policy.restart_policy().or("NotRequired") == "NotRequired")
    };
    let resizable: HashSet<&str> = RESIZABLE.into_iter().filter(needs_no_restart).collect();
    let fixed = |amounts: Map<'a, Quantity<'a>>| -> HashMap<&str, Amount> {
        amounts
            .iter()
            .filter(|(name, _)| !resizable.contains(name))
            .map(|(name, amount)| (name, amount.get()))
            .collect()
    };
    let old = old.resources();
    let new = new.resources();
    fixed(old.requests()) == fixed(new.requests()) && fixed(old.limits()) == fixed(new.limits())
}

fn qos_class<'a>(pod: Pod<'a>) -> QosClass {
    let nanos = |amount: Quantity<'a>| amount.get().in_units(-9).unwrap_or(i128::MAX).max(0);
    let mut has_amounts = false;
    let mut is_guaranteed = true;
    for name in RESIZABLE {
        let mut requested = 0_i128;
        let mut limited = 0_i128;
        for container in pod.spec().containers().iter().chain(pod.spec().init_containers()) {
            let limit = nanos(container.resources().limits().entry(name));
            is_guaranteed &= limit > 0;
            limited = limited.saturating_add(limit);
            requested = requested.saturating_add(nanos(container.resources().requests().entry(name)));
        }
        has_amounts |= requested > 0 || limited > 0;
        is_guaranteed &= requested == limited;
    }
    if !has_amounts {
        QosClass::BestEffort
    } else if is_guaranteed {
        QosClass::Guaranteed
    } else {
        QosClass::Burstable
    }
}
