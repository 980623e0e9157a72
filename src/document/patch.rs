//! The JSON Patch (RFC 6902) that applying edits writes.

use std::ops::Range;

use serde::de::Error;
use serde_json::Value;

use super::tree::{Data, Document, Id, NONE};

/// Each operation repeats the keys above it, so a patch can outgrow its object. This limit is far above any object that
/// the API server stores.
const MAX_PATCH_BYTES: usize = 16 << 20;
const USUAL_PATCH_BYTES: usize = 4 << 10;

/// The operations so far, already encoded.
#[derive(Default)]
pub struct Patch {
    operations: Vec<u8>,
    count: usize,
    last_parent: Option<WrittenPointer>,
}

/// Where `operations` already holds the pointer of the value `id`. Neighbouring operations often share their parent.
struct WrittenPointer {
    id: Id,
    bytes: Range<usize>,
}

impl Patch {
    pub fn len(&self) -> usize {
        self.count
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub fn to_json(&self) -> Vec<u8> {
        [b"[", self.operations.as_slice(), b"]"].concat()
    }

    /// Adds an operation on the value `id` of `document`.
    pub(super) fn record(
        &mut self,
        operation: &str,
        document: &Document,
        id: Id,
        value: Option<&Value>,
    ) -> serde_json::Result<()> {
        let out = &mut self.operations;
        if self.count == 0 {
            out.reserve(USUAL_PATCH_BYTES);
        } else {
            out.push(b',');
        }
        out.extend_from_slice(br#"{"op":""#);
        out.extend_from_slice(operation.as_bytes());
        out.extend_from_slice(br#"","path":""#);
        self.write_path(document, id)?;
        let out = &mut self.operations;
        out.push(b'"');
        if let Some(value) = value {
            out.extend_from_slice(br#","value":"#);
            serde_json::to_writer(&mut *out, value)?;
        }
        out.push(b'}');
        self.count += 1;
        if out.len() > MAX_PATCH_BYTES {
            return Err(Error::custom(format_args!("the patch would be larger than {} MiB", MAX_PATCH_BYTES >> 20)));
        }
        Ok(())
    }

    /// Must be called whenever a value's pointer may have changed: when list items move, and for another document.
    pub(super) fn forget_pointers(&mut self) {
        self.last_parent = None;
    }

    fn write_path(&mut self, document: &Document, id: Id) -> serde_json::Result<()> {
        let parent = document.slot(id).parent;
        if parent == NONE {
            return Ok(());
        }
        let out = &mut self.operations;
        match &self.last_parent {
            Some(written) if written.id == parent => out.extend_from_within(written.bytes.clone()),
            _ => {
                let start = out.len();
                write_pointer(document, parent, out)?;
                self.last_parent = Some(WrittenPointer { id: parent, bytes: start..out.len() });
            }
        }
        write_last_step(document, id, out)
    }
}

/// Appends the JSON Pointer of `id` (RFC 6901), escaped for a place inside a JSON string.
fn write_pointer(document: &Document, id: Id, out: &mut Vec<u8>) -> serde_json::Result<()> {
    let parent = document.slot(id).parent;
    if parent == NONE {
        return Ok(());
    }
    write_pointer(document, parent, out)?;
    write_last_step(document, id, out)
}

/// Appends the step from the parent of `id` to `id`.
fn write_last_step(document: &Document, id: Id, out: &mut Vec<u8>) -> serde_json::Result<()> {
    let slot = document.slot(id);
    out.push(b'/');
    if let Data::List(_) = document.slot(slot.parent).data {
        return serde_json::to_writer(out, &slot.key.start);
    }
    let key = document.str(slot.key);
    if key.bytes().all(|byte| byte.is_ascii_alphabetic()) {
        out.extend_from_slice(key.as_bytes());
    } else {
        let quoted = serde_json::to_vec(&key.replace('~', "~0").replace('/', "~1"))?;
        out.extend_from_slice(&quoted[1..quoted.len() - 1]);
    }
    Ok(())
}
