//! The two annotations by which Kruise's controller tells whether a pod's sidecars are current.

use sha2::{Digest, Sha256};

use super::WRITES;
use super::types::{SidecarSet, SidecarSetSpec};
use crate::admission::Check;
use crate::document::{Edits, encoded};
use crate::formats::names::GENERATED_LETTERS;
use crate::rules::{Action, Context, Done, Rule, rule};

pub const HASH: &str = "kruise.io/sidecarset-hash";
pub const HASH_WITHOUT_IMAGE: &str = "kruise.io/sidecarset-hash-without-image";

pub const RULE: Rule = Rule {
    summary: "Writes the two hashes of a SidecarSet's containers",
    why: "Kruise's controller compares `kruise.io/sidecarset-hash` with each pod's copy to find the sidecars that are \
          out of date, and `kruise.io/sidecarset-hash-without-image` to see whether a new image is all that they need. \
          Both equal kruise-manager's to the character, so a change of webhook restarts nothing. Fields that Kruise \
          does not know are left out of them.",
    targets: WRITES,
    action: Action::Mutate(annotate),
    ..rule!("kruise/sidecarset-hash")
};

/// The values of [`HASH`] and [`HASH_WITHOUT_IMAGE`] for one revision.
pub struct SidecarSetHashes {
    pub with_image: String,
    pub without_image: String,
}

fn annotate(cx: &Context<'_>, edits: &mut Edits, _: &mut Check) -> Done {
    let set: SidecarSet<'_> = cx.object()?;
    edits.set(set.metadata().annotations().entry(HASH), hash(set.spec()));
    edits.set(set.metadata().annotations().entry(HASH_WITHOUT_IMAGE), hash_without_image(set.spec()));
    Ok(())
}

/// The hash of the spec's containers. It fills in no defaults, because Kruise hashes a revision's data without them.
pub fn hash(spec: SidecarSetSpec<'_>) -> String {
    digest(spec, &[])
}

pub fn hash_without_image(spec: SidecarSetSpec<'_>) -> String {
    digest(spec, &["image"])
}

/// The SHA-256 of the containers as Go would write them, without the fields `except`. Init containers count only if one
/// of them is a native sidecar.
fn digest(spec: SidecarSetSpec<'_>, except: &[&str]) -> String {
    let containers = encoded(spec.containers(), except);
    let init_containers = encoded(spec.init_containers(), except);
    let json = if spec.init_containers().iter().any(|container| container.is_native_sidecar()) {
        format!(r#"{{"containers":{containers},"initContainers":{init_containers}}}"#)
    } else {
        format!(r#"{{"containers":{containers}}}"#)
    };
    // Kruise writes the digest in hexadecimal, and then turns the ASCII code of each digit into a letter of generated
    // names.
    let hex = Sha256::digest(json).into_iter().flat_map(|byte| [byte >> 4, byte & 0xf]);
    let hex = hex.map(|digit| b"0123456789abcdef"[usize::from(digit)]);
    hex.map(|code| char::from(GENERATED_LETTERS[usize::from(code) % GENERATED_LETTERS.len()])).collect()
}
