//! ConfigMaps and Secrets. No finding quotes a value.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};

use serde_json::Value;

use super::kind_checks::{KindChecks, ObjectWrite, RECREATE};
use super::writes;
use crate::admission::Check;
use crate::document::{Any, Document, Edits, Map, Text, View, views};
use crate::formats::bytes::from_base64;
use crate::formats::names::CONFIG_KEY;
use crate::rules::metadata::check_keys;
use crate::rules::{Action, Rule, resources, rule};

pub const CONFIG_MAP: Rule = Rule {
    summary: "A ConfigMap has valid keys and fits in 1 MiB",
    why: "Each key must be usable as a file name. Once it is `immutable`, its data cannot change.",
    targets: &[writes(resources::CONFIG_MAP)],
    action: Action::Validate(|cx, check| CONFIG_MAP_CHECKS.judge(cx, check)),
    ..rule!("kubernetes/configmap")
};

pub const SECRET: Rule = Rule {
    summary: "A Secret has the keys that its type needs, and fits in 1 MiB",
    why: "Each key must be usable as a file name. Its type cannot change, nor can its data once it is `immutable`.",
    targets: &[writes(resources::SECRET)],
    action: Action::Validate(|cx, check| SECRET_CHECKS.judge(cx, check)),
    ..rule!("kubernetes/secret")
};

const CONFIG_MAP_CHECKS: KindChecks =
    KindChecks { check_change: check_config_map_change, ..KindChecks::new(ConfigMap::SHAPE, validate_config_map) };

const SECRET_CHECKS: KindChecks = KindChecks {
    fill_defaults: fill_secret_type,
    check_change: check_secret_change,
    ..KindChecks::new(Secret::SHAPE, validate_secret)
};

const MAX_BYTES: usize = 1 << 20;
const ACCOUNT_ANNOTATION: &str = "kubernetes.io/service-account.name";

views! {
    struct ConfigMap { data: {Text}, binary_data: {Any}, immutable: Bool = pointer }
    struct Secret { data: {Any}, string_data: {Text}, type_: Text, immutable: Bool = pointer }
}

/// The values of a ConfigMap or a Secret, by key.
type DataValues<'a> = BTreeMap<&'a str, DataValue<'a>>;

struct DataValue<'a> {
    /// Where the value is written.
    field: Any<'a>,
    /// Its bytes, or `None` if it is not valid base64, which `kubernetes/structure` reports.
    bytes: Option<Cow<'a, [u8]>>,
}

/// The values of both maps. A plain value takes the place of an encoded one with the same key.
fn data_values<'a>(encoded: Map<'a, Any<'a>>, plain: Map<'a, Text<'a>>) -> DataValues<'a> {
    let mut values = DataValues::new();
    for (key, field) in encoded.iter() {
        let bytes = from_base64(field.cast::<Text<'a>>().get()).map(Cow::Owned);
        values.insert(key, DataValue { field, bytes });
    }
    for (key, text) in plain.iter() {
        values.insert(key, DataValue { field: text.cast(), bytes: Some(text.get().as_bytes().into()) });
    }
    values
}

fn check_size(values: &DataValues<'_>, check: &mut Check) {
    let size: usize = values.values().filter_map(|value| value.bytes.as_ref()).map(|bytes| bytes.len()).sum();
    if size > MAX_BYTES {
        check.deny_request(format_args!("its values must total at most 1 MiB, not {size} bytes"));
    }
}

fn validate_config_map(write: ObjectWrite<'_>, check: &mut Check) {
    let map: ConfigMap<'_> = write.object();
    check_keys(map.data(), CONFIG_KEY, check);
    check_keys(map.binary_data(), CONFIG_KEY, check);
    let binary_keys: HashSet<&str> = map.binary_data().iter().map(|(key, _)| key).collect();
    for (key, value) in map.data().iter() {
        check.that(value).holds(!binary_keys.contains(key), "the key is in binaryData too");
    }
    check_size(&data_values(map.binary_data(), map.data()), check);
}

fn validate_secret(write: ObjectWrite<'_>, check: &mut Check) {
    let secret: Secret<'_> = write.object();
    check_keys(secret.data(), CONFIG_KEY, check);
    check_keys(secret.string_data(), CONFIG_KEY, check);
    let values = data_values(secret.data(), secret.string_data());
    check_size(&values, check);
    check_keys_of_type(write, &values, check);
}

/// Checks the keys that Kubernetes' own types of Secret need. Any other type may hold anything.
fn check_keys_of_type(write: ObjectWrite<'_>, values: &DataValues<'_>, check: &mut Check) {
    let secret: Secret<'_> = write.object();
    // The API server stores stringData as data, where applying a manifest without it does not remove it.
    let is_left_over = |key| write.old::<Secret<'_>>().is_some_and(|old| old.string_data().contains_key(key));
    let has = |key| values.contains_key(key) || is_left_over(key);
    let mut require = |key| {
        let problem = format_args!("is required in a Secret of type {}", secret.type_());
        check.that(secret.data().entry(key)).holds(has(key), problem);
    };
    match secret.type_().get() {
        "kubernetes.io/tls" => {
            require("tls.crt");
            require("tls.key");
        }
        "kubernetes.io/basic-auth" if !has("username") => require("password"),
        "kubernetes.io/ssh-auth" => {
            require("ssh-privatekey");
            check_value(values, "ssh-privatekey", |key| !key.is_empty(), "must not be empty", check);
        }
        "kubernetes.io/dockercfg" => {
            require(".dockercfg");
            check_value(values, ".dockercfg", is_json_object, "must hold a JSON object", check);
        }
        "kubernetes.io/dockerconfigjson" => {
            require(".dockerconfigjson");
            check_value(values, ".dockerconfigjson", is_json_object, "must hold a JSON object", check);
        }
        "kubernetes.io/service-account-token" => {
            check.that(write.object.metadata().annotations().entry(ACCOUNT_ANNOTATION)).required();
        }
        _ => {}
    }
}

fn check_value(values: &DataValues<'_>, key: &str, test: fn(&[u8]) -> bool, problem: &str, check: &mut Check) {
    if let Some(DataValue { field, bytes: Some(bytes) }) = values.get(key) {
        check.that(*field).holds(test(bytes), problem);
    }
}

/// Whether Go could decode `bytes` into a map, as it can `null`.
fn is_json_object(bytes: &[u8]) -> bool {
    matches!(serde_json::from_str(&String::from_utf8_lossy(bytes)), Ok(Value::Object(_) | Value::Null))
}

fn fill_secret_type(object: &Document, edits: &mut Edits) {
    edits.fill(object.view::<Secret<'_>>().type_(), "Opaque");
}

fn check_config_map_change(new: &Document, old: &Document, check: &mut Check) {
    let new: ConfigMap<'_> = new.view();
    let old: ConfigMap<'_> = old.view();
    if old.immutable().get() {
        check.that(new.immutable()).advising(&RECREATE).immutable(old.immutable());
        let now = data_values(new.binary_data(), new.data());
        let before = data_values(old.binary_data(), old.data());
        check_frozen(new.data().cast(), &now, &before, check);
    }
}

fn check_secret_change(new: &Document, old: &Document, check: &mut Check) {
    let new: Secret<'_> = new.view();
    let old: Secret<'_> = old.view();
    check.that(new.type_()).advising(&RECREATE).immutable(old.type_());
    if old.immutable().get() {
        check.that(new.immutable()).advising(&RECREATE).immutable(old.immutable());
        let now = data_values(new.data(), new.string_data());
        let before = data_values(old.data(), old.string_data());
        check_frozen(new.data(), &now, &before, check);
    }
}

/// Denies any change to the values of an immutable object. A key that was removed is reported at `data`.
fn check_frozen<'a>(data: Map<'a, Any<'a>>, new: &DataValues<'a>, old: &DataValues<'a>, check: &mut Check) {
    const PROBLEM: &str = "cannot be changed, as the object is immutable";
    for (key, value) in new {
        let is_kept = old.get(key).is_some_and(|was| was.bytes == value.bytes);
        check.that(value.field).advising(&RECREATE).holds(is_kept, PROBLEM);
    }
    check.that(data).advising(&RECREATE).holds(old.keys().all(|key| new.contains_key(key)), PROBLEM);
}
