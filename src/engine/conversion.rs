//! The ConversionReview that the API server sends for a CRD with two versions.

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};

use crate::formats::text::{one_line, shortened};
use crate::rules::kruise::convert;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a JSON object")]
struct Review {
    api_version: String,
    kind: Kind,
    request: Request,
}

#[derive(Deserialize)]
enum Kind {
    ConversionReview,
}

#[derive(Deserialize)]
struct Request {
    uid: String,
    #[serde(rename = "desiredAPIVersion")]
    desired_api_version: String,
    objects: Option<Vec<Encoded>>,
}

/// A review holds a whole list. As trees, its objects would take ten times the memory, so only one is a tree at a time.
struct Encoded(Vec<u8>);

impl<'de> Deserialize<'de> for Encoded {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        serde_json::to_vec(&Value::deserialize(source)?).map(Self).map_err(Error::custom)
    }
}

impl Encoded {
    fn converted(self, api_version: &str) -> Result<String, String> {
        let mut object: Value = serde_json::from_slice(&self.0).map_err(|error| error.to_string())?;
        convert(&mut object, api_version).map(|()| object.to_string())
    }
}

/// An error means that `body` is not a review. An object that cannot be converted fails in the answer.
pub fn answer_conversion(body: &[u8]) -> Result<Vec<u8>, String> {
    let Review { api_version, kind: Kind::ConversionReview, request } = serde_json::from_slice(body)
        .map_err(|error| format!("the body is not a ConversionReview: {}", shortened(&error.to_string(), 300)))?;
    let objects = request.objects.into_iter().flatten().map(|object| object.converted(&request.desired_api_version));
    let (result, objects) = match objects.collect::<Result<Vec<String>, String>>() {
        Ok(objects) => (json!({"status": "Success"}), objects.join(",")),
        Err(problem) => (json!({"status": "Failure", "message": one_line(&problem)}), String::new()),
    };
    let (api_version, uid) = (json!(api_version), json!(request.uid));
    let response = format_args!(r#"{{"uid":{uid},"result":{result},"convertedObjects":[{objects}]}}"#);
    Ok(format!(r#"{{"apiVersion":{api_version},"kind":"ConversionReview","response":{response}}}"#).into_bytes())
}
