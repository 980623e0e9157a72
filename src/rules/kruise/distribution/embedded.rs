//! What the API server checks when it creates a Secret or a ConfigMap. No finding here may quote a value.

use std::borrow::Cow;
use std::collections::HashMap;

use serde::de::IgnoredAny;

use crate::admission::Check;
use crate::admission::meta::Object;
use crate::document::{Any, Int64, Json, Map, View, views};
use crate::formats::bytes::from_base64;
use crate::formats::names::{CONFIG_KEY, DNS_SUBDOMAIN};
use crate::rules::metadata::{check_finalizer_domains, check_keys, check_object_meta};

const MAX_BYTES: usize = 1 << 20;

views! {
    /// The data has no type here, since a finding on a wrong type would quote it.
    struct ConfigMap: Object { immutable: Bool, data: Any, binary_data: Any }
    struct Secret: Object { immutable: Bool, type_: Text, data: Any, string_data: Any }
}

/// The data of a Secret or a ConfigMap, from all the fields that hold some.
type DataByKey<'a> = HashMap<&'a str, DecodedValue<'a>>;

/// The value of one key.
struct DecodedValue<'a> {
    field: Any<'a>,
    /// Its decoded bytes, or `None` if they could not be decoded and were denied.
    bytes: Option<Cow<'a, [u8]>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Encoding {
    Plain,
    Base64,
}

pub fn check_object(object: Object<'_>, check: &mut Check) {
    let is_supported = check.types(object)
        && check.that(object.api_version()).required().one_of(&["v1"]).ok()
        && check.that(object.kind()).required().one_of(&["Secret", "ConfigMap"]).ok();
    if !is_supported {
        return;
    }
    let metadata = object.metadata();
    let items = object.cast::<Any<'_>>().field("items");
    check.that(items).advising(&"remove it").holds(!items.node().exists(), "makes Kruise read the resource as a list");
    check_object_meta(metadata, DNS_SUBDOMAIN, check);
    check_finalizer_domains(metadata, check);
    if metadata.name().is_empty() && metadata.generate_name().is_set() {
        check.warn(metadata.name(), "is needed for Kruise to find its copies again; generateName will not do");
    }

    let contents = if object.kind() == "Secret" {
        check_secret(object.cast(), check)
    } else {
        check_config_map(object.cast(), check)
    };
    let size: usize = contents.values().filter_map(|value| value.bytes.as_deref()).map(<[u8]>::len).sum();
    check.that(object).holds(size <= MAX_BYTES, format_args!("must hold at most 1 MiB of data, not {size} bytes"));
}

fn check_config_map<'a>(config_map: ConfigMap<'a>, check: &mut Check) -> DataByKey<'a> {
    check_fields(config_map, check);
    let mut contents = read(config_map.data(), Encoding::Plain, check);
    for (key, value) in config_map.binary_data().cast::<Map<'a, Any<'a>>>().iter() {
        check.that(value).holds(!contents.contains_key(key), "is also a key of data");
    }
    contents.extend(read(config_map.binary_data(), Encoding::Base64, check));
    contents
}

fn check_secret<'a>(secret: Secret<'a>, check: &mut Check) -> DataByKey<'a> {
    check_fields(secret, check);
    let mut contents = read(secret.data(), Encoding::Base64, check);
    contents.extend(read(secret.string_data(), Encoding::Plain, check));
    check_keys_of_type(secret, &contents, check);
    contents
}

/// Checks that a Secret has what its type calls for.
fn check_keys_of_type(secret: Secret<'_>, contents: &DataByKey<'_>, check: &mut Check) {
    let type_ = secret.type_();
    let mut require = |key: &'static str, problem: &str, is_valid: fn(&[u8]) -> bool| match contents.get(key) {
        Some(value) => {
            check.that(value.field).holds(value.bytes.as_deref().is_none_or(is_valid), problem);
        }
        None => {
            check.deny(secret.data().field(key), format_args!("is required in a Secret of type {type_}"));
        }
    };
    match type_.get() {
        "kubernetes.io/dockercfg" => require(".dockercfg", "must hold a JSON object", is_json_object),
        "kubernetes.io/dockerconfigjson" => require(".dockerconfigjson", "must hold a JSON object", is_json_object),
        "kubernetes.io/ssh-auth" => require("ssh-privatekey", "must not be empty", |key| !key.is_empty()),
        "kubernetes.io/tls" => {
            // Both keys must be there, but the API server accepts any value.
            for key in ["tls.crt", "tls.key"] {
                require(key, "", |_| true);
            }
        }
        "kubernetes.io/basic-auth" if !["username", "password"].iter().any(|key| contents.contains_key(key)) => {
            check.deny(secret.data(), format_args!("needs username or password in a Secret of type {type_}"));
        }
        "kubernetes.io/service-account-token" => {
            check.that(secret.metadata().annotations().entry("kubernetes.io/service-account.name")).required();
        }
        _ => {}
    }
}

fn check_fields<'a>(object: impl View<'a>, check: &mut Check) {
    check.types(object);
    check
        .as_warnings(|check| check.known_fields(object, "is not a field of this kind, so the copies will not have it"));
}

/// Checks the keys and values of one field of data, and returns them decoded.
fn read<'a>(data: Any<'a>, encoding: Encoding, check: &mut Check) -> DataByKey<'a> {
    check.that(data).holds(matches!(data.node().json(), Json::Map | Json::Null), "must be an object");
    let data = data.cast::<Map<'a, Any<'a>>>();
    check_keys(data, CONFIG_KEY, check);
    let (problem, remedy) = match encoding {
        Encoding::Plain => ("must be a string", &"put it in quotes"),
        Encoding::Base64 => ("must be base64", &"encode it, with its padding"),
    };
    let mut contents = DataByKey::new();
    for (key, field) in data.iter() {
        let bytes = decode(field, encoding);
        check.that(field).advising(remedy).holds(bytes.is_some(), problem);
        contents.insert(key, DecodedValue { field, bytes });
    }
    contents
}

fn decode(value: Any<'_>, encoding: Encoding) -> Option<Cow<'_, [u8]>> {
    match (value.node().json(), encoding) {
        (Json::Null, _) => Some(Cow::default()),
        (Json::Text(text), Encoding::Plain) => Some(text.as_bytes().into()),
        (Json::Text(text), Encoding::Base64) => from_base64(text).map(Cow::Owned),
        // Go also reads bytes from a list of numbers.
        (Json::List, Encoding::Base64) => {
            value.node().items().map(|byte| u8::try_from(Int64::at(byte).opt()?).ok()).collect()
        }
        _ => None,
    }
}

/// Whether Go can decode `bytes` into a map. It takes `null` for one, and reads past bytes that are not UTF-8.
fn is_json_object(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    text.trim_start().starts_with(['{', 'n']) && serde_json::from_str::<IgnoredAny>(&text).is_ok()
}
