//! A template's metadata, and the annotations that Kubernetes gives a meaning.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::paths::INNER_PATH;
use super::scheduling::check_tolerations;
use super::types::{PodTemplateSpec, Toleration};
use super::{SpecOwner, Standard};
use crate::admission::{Check, Severity};
use crate::document::{Document, List, Shape, Text, View};
use crate::formats::Format;
use crate::rules::Release;
use crate::rules::metadata::{check_annotations, check_labels};

const MIRROR: &str = "kubernetes.io/config.mirror";
const TOLERATIONS: &str = "scheduler.alpha.kubernetes.io/tolerations";
const DELETION_COST: &str = "controller.kubernetes.io/pod-deletion-cost";
const POD_SECCOMP: &str = "seccomp.security.alpha.kubernetes.io/pod";
const CONTAINER_SECCOMP: &str = "container.seccomp.security.alpha.kubernetes.io/";
const CONTAINER_APP_ARMOR: &str = "container.apparmor.security.beta.kubernetes.io/";

const SECCOMP_PROFILE: Format = Format {
    expected: "runtime/default, docker/default, unconfined, or localhost/ and a relative path with no '..' step",
    accepts: |profile| match profile.strip_prefix("localhost/") {
        Some(path) => INNER_PATH.accepts(path),
        None => matches!(profile, "runtime/default" | "docker/default" | "unconfined"),
    },
};

const APP_ARMOR_PROFILE: Format = Format {
    expected: "runtime/default, unconfined or localhost/NAME",
    accepts: |profile| matches!(profile, "" | "runtime/default" | "unconfined") || profile.starts_with("localhost/"),
};

const COST: Format = Format {
    expected: "a 32-bit integer with no '+' or leading zero",
    accepts: |cost| cost == "0" || !cost.starts_with(['+', '0']) && cost.parse::<i32>().is_ok(),
};

/// Checks the labels and annotations. Kruise checks nothing else in a StatefulSet's template.
pub fn check_template_metadata(template: PodTemplateSpec<'_>, release: Release, check: &mut Check) {
    check_labels(template.metadata().labels(), check);
    check_annotations(template.metadata().annotations(), check);
    check_known_annotations(template, Standard::Kruise(release), check);
}

pub fn check_known_annotations(template: PodTemplateSpec<'_>, standard: Standard, check: &mut Check) {
    let spec = template.spec();
    let containers =
        LazyCell::new(|| HashSet::<&str>::from_iter(spec.all_containers().map(|container| container.name().get())));
    for (key, value) in template.metadata().annotations().iter() {
        if let Some(name) = key.strip_prefix(CONTAINER_APP_ARMOR) {
            check
                .that(value)
                .holds(containers.contains(name), "the key must end in a container's name")
                .is(APP_ARMOR_PROFILE);
        } else if key == POD_SECCOMP || key.starts_with(CONTAINER_SECCOMP) {
            check.that(value).is(SECCOMP_PROFILE);
        } else if key == MIRROR {
            check.that(value).holds(spec.node_name().is_set(), "marks a mirror pod, which needs a nodeName");
        } else if key == TOLERATIONS && !value.is_empty() {
            check_encoded_tolerations(value, check);
        } else if key == DELETION_COST {
            standard.late_checks(check, |check| _ = check.that(value).is(COST));
        }
    }
}

fn check_encoded_tolerations(annotation: Text<'_>, check: &mut Check) {
    let Some(document) = decode_tolerations(annotation.get()) else {
        check.deny(annotation, "must be a list of tolerations, in JSON").remedy("use spec.tolerations instead");
        return;
    };
    let tolerations = document.view::<List<'_, Toleration<'_>>>();
    let findings = Check::findings_of(|check| {
        if check.types(tolerations) {
            check_tolerations(tolerations, check);
        }
    });
    for finding in findings.iter().filter(|finding| finding.severity == Severity::Error) {
        check.deny(annotation, format_args!("holds a faulty toleration: {} {}", finding.path, finding.problem));
    }
}

/// The tolerations in `json`, with their keys spelt as in a pod. Go's own decoder reads this annotation, and it takes
/// keys in any letter case, and passes over unknown keys and `null`.
fn decode_tolerations(json: &str) -> Option<Document> {
    let Shape::Struct(toleration) = Toleration::SHAPE else { return None };
    let items: Option<Vec<Option<serde_json::Map<String, Value>>>> = serde_json::from_str(json).ok()?;
    let mut tolerations = Vec::new();
    for item in items.unwrap_or_default() {
        let mut known = serde_json::Map::new();
        for (key, value) in item.into_iter().flatten() {
            if let Some(field) = toleration.fields.iter().find(|field| field.name.eq_ignore_ascii_case(&key))
                && !value.is_null()
            {
                known.insert(field.name.into(), value);
            }
        }
        tolerations.push(Value::Object(known));
    }
    Document::from_value(&Value::Array(tolerations)).ok()
}

/// Checks that a profile that is given both as a field and by its old annotation is the same in both.
pub fn check_profiles_agree(template: PodTemplateSpec<'_>, owner: SpecOwner, check: &mut Check) {
    let annotations = template.metadata().annotations();
    let spec = template.spec();
    let by_container = |prefix| -> HashMap<&str, Text<'_>> {
        annotations.iter().filter_map(|(key, value)| Some((key.strip_prefix(prefix)?, value))).collect()
    };
    let seccomp = by_container(CONTAINER_SECCOMP);
    let app_armor = by_container(CONTAINER_APP_ARMOR);
    let pod = spec.security_context();
    if let Some(annotation) = annotations.find(POD_SECCOMP) {
        check_agrees(annotation, pod.seccomp_profile().type_(), pod.seccomp_profile().localhost_profile(), check);
    }
    if seccomp.is_empty() && app_armor.is_empty() {
        return;
    }
    let is_windows = spec.os().name() == "windows";
    for container in spec.all_containers() {
        let name = container.name().get();
        let context = container.security_context();
        if let Some(annotation) = seccomp.get(name) {
            let profile = context.seccomp_profile();
            check_agrees(*annotation, profile.type_(), profile.localhost_profile(), check);
        }
        if !is_windows && let Some(annotation) = app_armor.get(name) {
            let profile = match owner {
                // The API server makes the annotation the profile of a container that has none.
                SpecOwner::Pod => context.app_armor_profile(),
                SpecOwner::Template => context.app_armor_profile().if_set().unwrap_or(pod.app_armor_profile()),
            };
            check_agrees(*annotation, profile.type_(), profile.localhost_profile(), check);
        }
    }
}

fn check_agrees(annotation: Text<'_>, type_: Text<'_>, local_profile: Text<'_>, check: &mut Check) {
    let agrees = match type_.get() {
        "Unconfined" => annotation == "unconfined",
        "RuntimeDefault" => annotation == "runtime/default" || annotation == "docker/default",
        "Localhost" => annotation.get().strip_prefix("localhost/") == Some(local_profile.get()),
        _ => true,
    };
    if !agrees {
        check.deny(annotation, format_args!("disagrees with {}", type_.path())).remedy("remove the annotation");
    }
}
