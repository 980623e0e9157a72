//! The ConversionReview that the API server sends for a CRD with two versions.

use serde::Deserialize;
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
    objects: Option<Vec<Value>>,
}

/// An error means that `body` is not a review. An object that cannot be converted fails in the answer.
pub fn answer_conversion(body: &[u8]) -> Result<Vec<u8>, String> {
    let Review { api_version, kind: Kind::ConversionReview, request } = serde_json::from_slice(body)
        .map_err(|error| format!("the body is not a ConversionReview: {}", shortened(&error.to_string(), 300)))?;
    let mut objects = request.objects.unwrap_or_default();
    let mut answer = json!({"apiVersion": api_version, "kind": "ConversionReview", "response": {"uid": request.uid}});
    let response = &mut answer["response"];
    match objects.iter_mut().try_for_each(|object| convert(object, &request.desired_api_version)) {
        Ok(()) => (response["result"], response["convertedObjects"]) = (json!({"status": "Success"}), objects.into()),
        Err(problem) => response["result"] = json!({"status": "Failure", "message": one_line(&problem)}),
    }
    serde_json::to_vec(&answer).map_err(|error| error.to_string())
}
