//! The annotations that a SidecarSet writes on pods.

use std::collections::HashSet;

use serde::de::IgnoredAny;

use super::WRITES;
use super::types::SidecarSet;
use crate::admission::Check;
use crate::rules::metadata::check_annotations;
use crate::rules::{Action, Context, Done, Rule, rule};

pub const RULE: Rule = Rule {
    summary: "Each entry of `patchPodMetadata` has valid annotations, and no key is patched twice",
    why: "An invalid annotation would get every pod that the SidecarSet matches refused. An unknown `patchPolicy`, and \
          a `MergePatchJson` value that is not JSON, draw warnings.",
    targets: WRITES,
    action: Action::Validate(check_patches),
    ..rule!("kruise/sidecarset-pod-metadata")
};

fn check_patches(cx: &Context<'_>, check: &mut Check) -> Done {
    let patches = cx.object::<SidecarSet<'_>>()?.spec().patch_pod_metadata();
    for patch in patches {
        check.that(patch.annotations()).required();
        check_annotations(patch.annotations(), check);
        check.as_warnings(|check| {
            check.that(patch.patch_policy()).one_of(&["Retain", "Overwrite", "MergePatchJson"]);
            if patch.patch_policy() != "MergePatchJson" {
                return;
            }
            for (_, value) in patch.annotations().iter() {
                let is_json = serde_json::from_str::<IgnoredAny>(value.get()).is_ok();
                check.that(value).holds(is_json, "is not JSON, so MergePatchJson cannot merge it");
            }
        });
    }
    let mut seen = HashSet::new();
    for (key, value) in patches.iter().flat_map(|patch| patch.annotations().iter()) {
        let is_first = seen.insert(key);
        check.that(value).holds(is_first, "is already patched by an earlier entry");
    }
    Ok(())
}
