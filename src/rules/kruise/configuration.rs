//! The ConfigMap `kruise-configuration`, in which each key holds one setting as JSON.

use std::any::Any;
use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use serde_json::Value;

use crate::admission::Check;
use crate::cluster::resources::CONFIG_MAP;
use crate::cluster::{ByName, Compiled, Lookup, Watch};
use crate::document::{Document, Shape, views};
use crate::rules::{Context, Need};

pub const NAME: &str = "kruise-configuration";
/// What a rule that calls [`setting`] needs.
pub const NEED: Need = Need::Watch(Configuration::WATCH);

views! {
    pub struct ConfigMap { data: {Text} }
}

/// The compiled form of one key.
pub trait Setting: Any + Send + Sync + Sized {
    const KEY: &'static str;
    /// The shape of its JSON.
    const SHAPE: &'static Shape;

    fn compile(json: &Document) -> Result<Self, String>;
}

/// Each key is compiled once, when a rule first asks for it.
struct Configuration(HashMap<String, (String, OnceLock<Arc<dyn Any + Send + Sync>>)>);

impl Compiled for Configuration {
    const WATCH: Watch = Watch { kruise_object: Some(NAME), ..Watch::all::<ByName<Self>>(CONFIG_MAP) };

    fn compile(object: &Document) -> Self {
        let data = object.view::<ConfigMap<'_>>().data();
        Self(data.pairs().map(|(key, text)| (key.to_owned(), (text.to_owned(), OnceLock::new()))).collect())
    }
}

/// `None` if the ConfigMap or the key is absent, and an inner error if the value is broken.
pub fn setting<S: Setting>(cx: &Context<'_>) -> Lookup<Option<Arc<Result<S, String>>>> {
    let namespace = &cx.settings.kruise_namespace;
    let Some(configuration) = cx.cluster.read(|index: &ByName<Configuration>| index.get(namespace, NAME).cloned())?
    else {
        return cx.cluster.trust_absence(format_args!("ConfigMap {namespace}/{NAME}")).map(|()| None);
    };
    Ok(configuration.0.get(S::KEY).and_then(|(text, compiled)| {
        let compiled = compiled.get_or_init(|| Arc::new(decode(text, S::SHAPE).and_then(|json| S::compile(&json))));
        Arc::clone(compiled).downcast().ok()
    }))
}

/// Reads JSON as Go's `encoding/json` would into `shape`: field names match in any letter case.
pub fn decode(text: &str, shape: &'static Shape) -> Result<Document, String> {
    let mut value: Value = serde_json::from_str(text).map_err(|error| format!("not valid JSON: {error}"))?;
    respell_fields(&mut value, shape);
    let document = Document::from_value(&value).map_err(|error| error.to_string())?;
    let mut check = Check::new("");
    check.types_of(shape, &document.root());
    match check.finish().0.first() {
        Some(misfit) if misfit.path.is_root() => Err(format!("the JSON {}", misfit.problem)),
        Some(misfit) => Err(format!("{} {}", misfit.path, misfit.problem)),
        None => Ok(document),
    }
}

fn respell_fields(value: &mut Value, shape: &Shape) {
    match (value, shape) {
        (Value::Array(items), Shape::List(item)) => items.iter_mut().for_each(|value| respell_fields(value, item)),
        (Value::Object(members), Shape::Map(item)) => {
            members.values_mut().for_each(|value| respell_fields(value, item))
        }
        (Value::Object(members), Shape::Struct(parent)) => {
            for (key, mut value) in std::mem::take(members) {
                let field = parent.all_fields().find(|field| field.name.eq_ignore_ascii_case(&key));
                field.iter().for_each(|field| respell_fields(&mut value, field.shape));
                members.insert(field.map_or(key, |field| field.name.to_owned()), value);
            }
        }
        _ => {}
    }
}
