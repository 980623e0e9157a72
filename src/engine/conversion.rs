//! The ConversionReview that the API server sends for a CRD with two versions.
//!
//! A review holds a whole list, and a tree takes many times the memory of its text. So the body is read twice: first
//! to check it against the limits, and then to convert its objects, of which only one is a tree at a time.

use std::fmt;

use serde::de::{DeserializeSeed, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};

use crate::document::WithinLimits;
use crate::formats::text::{one_line, shortened};
use crate::rules::families::convert;

/// How many characters of the parser's message an error keeps.
const MAX_CAUSE_CHARS: usize = 300;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a JSON object")]
struct ConversionReview {
    api_version: String,
    kind: ReviewKind,
    request: ConversionRequest,
}

#[derive(Deserialize)]
enum ReviewKind {
    ConversionReview,
}

#[derive(Deserialize)]
struct ConversionRequest {
    uid: String,
    #[serde(rename = "desiredAPIVersion")]
    desired_api_version: String,
    objects: Option<Vec<WithinLimits>>,
}

/// The body of the answer to a ConversionReview. An error means that `body` is not one. An object that cannot be
/// converted is no error: the answer reports it.
pub fn answer_conversion(body: &[u8]) -> Result<Vec<u8>, String> {
    let malformed = |error: serde_json::Error| {
        format!("the body is not a ConversionReview: {}", shortened(&error.to_string(), MAX_CAUSE_CHARS))
    };
    let ConversionReview { api_version, kind: ReviewKind::ConversionReview, request } =
        serde_json::from_slice(body).map_err(malformed)?;
    let api_version = json!(api_version);
    let uid = json!(request.uid);
    let start = format!(
        r#"{{"apiVersion":{api_version},"kind":"ConversionReview","response":{{"uid":{uid},"convertedObjects":["#
    );

    let mut converter = Converter { api_version: &request.desired_api_version, answer: Vec::new(), problem: None };
    converter.answer.reserve(start.len() + body.len());
    converter.answer.extend_from_slice(start.as_bytes());
    if request.objects.is_some() {
        let objects = Descent { keys: &["request", "objects"], converter: &mut converter };
        objects.deserialize(&mut serde_json::Deserializer::from_slice(body)).map_err(malformed)?;
    }

    let Converter { mut answer, problem, .. } = converter;
    let result = match problem {
        None => json!({"status": "Success"}),
        Some(problem) => {
            answer.truncate(start.len());
            json!({"status": "Failure", "message": one_line(&problem)})
        }
    };
    answer.extend_from_slice(format!(r#"],"result":{result}}}}}"#).as_bytes());
    Ok(answer)
}

/// The state of the second reading of a review.
struct Converter<'c> {
    api_version: &'c str,
    /// The converted objects are appended to it, with commas between them.
    answer: Vec<u8>,
    /// Why an object could not be converted. The first such object ends the conversion.
    problem: Option<String>,
}

/// Follows `keys` down to a list, and gives each of its items to the converter.
struct Descent<'d, 'c> {
    keys: &'d [&'d str],
    converter: &'d mut Converter<'c>,
}

impl<'de> DeserializeSeed<'de> for Descent<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, source: D) -> Result<(), D::Error> {
        if self.keys.is_empty() { source.deserialize_seq(self) } else { source.deserialize_map(self) }
    }
}

impl<'de> Visitor<'de> for Descent<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        while let Some(key) = members.next_key::<String>()? {
            match self.keys.split_first() {
                Some((wanted, keys)) if *wanted == key => {
                    members.next_value_seed(Descent { keys, converter: self.converter })?;
                }
                _ => {
                    members.next_value::<IgnoredAny>()?;
                }
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut objects: A) -> Result<(), A::Error> {
        let Converter { api_version, answer, problem } = self.converter;
        let mut separator = "";
        while let Some(mut object) = objects.next_element::<Value>()? {
            if let Err(error) = convert(&mut object, api_version) {
                *problem = Some(error);
                // The parser fails on a list that is not read to its end.
                while objects.next_element::<IgnoredAny>()?.is_some() {}
                break;
            }
            answer.extend_from_slice(separator.as_bytes());
            serde_json::to_writer(&mut *answer, &object).map_err(Error::custom)?;
            separator = ",";
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::MAX_DEPTH;

    const ALPHA: &str = "apps.kruise.io/v1alpha1";

    fn sidecar_set(extra: &str) -> String {
        format!(r#"{{"apiVersion":"apps.kruise.io/v1beta1","kind":"SidecarSet","extra":{extra}}}"#)
    }

    /// The response to a review whose objects come before the version that they are wanted in.
    fn respond(objects: &[String]) -> Result<Value, String> {
        let request = format!(r#"{{"objects":[{}],"uid":"u","desiredAPIVersion":"{ALPHA}"}}"#, objects.join(","));
        let body =
            format!(r#"{{"request":{request},"apiVersion":"apiextensions.k8s.io/v1","kind":"ConversionReview"}}"#);
        Ok(serde_json::from_slice::<Value>(&answer_conversion(body.as_bytes())?).unwrap()["response"].take())
    }

    #[test]
    fn the_objects_are_converted_in_order_or_not_at_all() {
        let converted = respond(&[sidecar_set("1"), sidecar_set("2")]).unwrap();
        let objects = converted["convertedObjects"].as_array().unwrap().iter();
        assert_eq!(
            Value::from_iter(objects.map(|object| json!([object["apiVersion"], object["extra"]]))),
            json!([[ALPHA, 1], [ALPHA, 2]])
        );
        assert_eq!(converted["result"]["status"], "Success");

        let failed = respond(&[sidecar_set("1"), "{}".into(), sidecar_set("2")]).unwrap();
        assert_eq!(
            json!([failed["uid"], failed["result"]["status"], failed["convertedObjects"]]),
            json!(["u", "Failure", []])
        );
    }

    #[test]
    fn the_limits_apply_to_each_object() {
        let zeros = |count: usize| sidecar_set(&format!("[{}0]", "0,".repeat(count)));
        assert!(respond(&[zeros(1 << 20)]).unwrap_err().contains("holds more than 1048576 values"));
        let half = zeros(1 << 19);
        assert!(serde_json::from_str::<Vec<WithinLimits>>(&format!("[{half},{half},{half}]")).is_ok());

        let nested = |depth: usize| sidecar_set(&("[".repeat(depth) + &"]".repeat(depth)));
        assert_eq!(respond(&[nested(MAX_DEPTH)]).unwrap()["result"]["status"], "Success");
        assert!(respond(&[nested(MAX_DEPTH + 1)]).unwrap_err().contains("nested more than 120 levels"));
    }
}
