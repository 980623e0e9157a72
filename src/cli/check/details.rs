//! What `--diff` and `--explain` add to a result.

use crate::admission::meta::Object;
use crate::document::{Any, Document, View};

/// A unified diff in YAML, from the object as it was written to the object as it would be stored.
pub fn diff(written: &Document, stored: &Document) -> String {
    let written = serde_saphyr::to_string(written).unwrap_or_default();
    let stored = serde_saphyr::to_string(stored).unwrap_or_default();
    let diff = similar::TextDiff::configure().timeout(std::time::Duration::from_secs(1)).diff_lines(&written, &stored);
    diff.unified_diff().header("written", "stored").to_string()
}

/// The pods that `object` describes, each with its path: the object itself if it is a pod, or else its pod templates.
pub fn pods_in(object: &Document) -> Vec<(String, Object<'_>)> {
    let root: Object<'_> = object.view();
    if root.kind() == "Pod" {
        return vec![(String::new(), root)];
    }
    let mut found = Vec::new();
    find_pod_templates(root.cast::<Any<'_>>().field("spec"), &mut found);
    found
}

/// Adds each `template` below `parent` that has containers, so that no kind needs to be known.
fn find_pod_templates<'a>(parent: Any<'a>, found: &mut Vec<(String, Object<'a>)>) {
    for (key, node) in parent.node().members() {
        let member = Any::at(node);
        if key == "template" && member.field("spec").field("containers").is_present() {
            found.push((member.path().to_string(), member.cast()));
        } else {
            find_pod_templates(member, found);
        }
    }
}
