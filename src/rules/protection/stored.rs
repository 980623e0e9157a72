//! How protection keeps a map under one key of wicket's records: as JSON, beside a version.

use std::collections::BTreeMap;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::cluster::{Entries, Lookup, LookupError};
use crate::formats::text::quoted;

const VERSION_KEY: &str = "_version";
const VERSION: &str = "1";

/// The map under `key`, which is empty if there is no such key. What cannot be read is an error, so that it is never
/// written over.
pub fn read<V: DeserializeOwned>(entries: &Entries, key: &str) -> Lookup<BTreeMap<String, V>> {
    if let Some(version) = entries.get(VERSION_KEY).filter(|version| *version != VERSION) {
        let problem = format!("wicket's memory has version {}, and this release reads {VERSION}", quoted(version));
        return Err(LookupError::Lasting(problem));
    }
    let Some(text) = entries.get(key) else { return Ok(BTreeMap::new()) };
    serde_json::from_str(text)
        .map_err(|error| LookupError::Lasting(format!("the key {} of wicket's memory is broken: {error}", quoted(key))))
}

/// Stores `map` under `key`, or removes the key if the map is empty.
pub fn write<V: Serialize>(entries: &mut Entries, key: &str, map: &BTreeMap<String, V>) -> Lookup<()> {
    if map.is_empty() {
        entries.remove(key);
        return Ok(());
    }
    let text = serde_json::to_string(map).map_err(|error| LookupError::Lasting(error.to_string()))?;
    entries.insert(key.into(), text);
    entries.insert(VERSION_KEY.into(), VERSION.into());
    Ok(())
}
