//! The ConfigMap `kruise-configuration`, in which each key holds one setting as JSON.

use std::any::Any;
use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use super::embedded_json::decode;
use super::owners::WorkloadRef;
use crate::cluster::{ByName, Compiled, Lookup, Watch};
use crate::document::{Document, Shape, views};
use crate::rules::resources::CONFIG_MAP;
use crate::rules::{Context, Need};

pub const NAME: &str = "kruise-configuration";
/// What a rule that calls [`setting`] needs.
pub const NEED: Need = Need::Watch(WatchedConfiguration::WATCH);

views! {
    pub struct ConfigMap { data: {Text} }
    /// A kind of workload, as a whitelist of kinds names it.
    pub struct ListedKind { group: Text, version: Text, kind: Text }
}

impl ListedKind<'_> {
    /// Whether `workload` is of this kind, in any version.
    pub fn is_of(&self, workload: WorkloadRef<'_>) -> bool {
        self.kind() == workload.kind && self.group() == workload.group()
    }
}

/// The compiled form of one key.
pub trait Setting: Any + Send + Sync + Sized {
    const KEY: &'static str;
    /// The shape of its JSON.
    const SHAPE: &'static Shape;

    fn compile(json: &Document) -> Result<Self, String>;
}

/// The stored ConfigMap's settings, by key.
struct WatchedConfiguration(HashMap<String, StoredSetting>);

struct StoredSetting {
    text: String,
    /// The `Result` of compiling the text as its [`Setting`]. It is made once, when a rule first asks for it.
    compiled: OnceLock<Arc<dyn Any + Send + Sync>>,
}

impl Compiled for WatchedConfiguration {
    const WATCH: Watch = Watch { only_name: Some(NAME), ..Watch::all::<ByName<Self>>(CONFIG_MAP) };

    fn compile(object: &Document) -> Self {
        let data = object.view::<ConfigMap<'_>>().data();
        let stored = |text: &str| StoredSetting { text: text.to_owned(), compiled: OnceLock::new() };
        Self(data.pairs().map(|(key, text)| (key.to_owned(), stored(text))).collect())
    }
}

/// The setting `S`. It is `None` if the ConfigMap or the key is absent, and an inner error if the value is broken.
pub fn setting<S: Setting>(cx: &Context<'_>) -> Lookup<Option<Arc<Result<S, String>>>> {
    let namespace = &cx.settings.kruise_namespace;
    let configuration = cx.cluster.read(|index: &ByName<WatchedConfiguration>| index.get(namespace, NAME).cloned())?;
    let Some(configuration) = configuration else {
        cx.cluster.trust_absence(format_args!("ConfigMap {namespace}/{NAME}"))?;
        return Ok(None);
    };
    let Some(stored) = configuration.0.get(S::KEY) else { return Ok(None) };
    let compile = || decode(&stored.text, S::SHAPE).and_then(|json| S::compile(&json));
    let compiled = stored.compiled.get_or_init(|| Arc::new(compile()));
    Ok(Arc::clone(compiled).downcast().ok())
}
