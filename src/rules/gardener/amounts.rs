//! Amounts of resources, as Gardener checks them.

use crate::admission::Check;
use crate::document::{Map, Quantity};
use crate::formats::names::QUALIFIED_NAME;

const COUNTED_RESOURCES: &[&str] = &[
    "pods", "resourcequotas", "services", "replicationcontrollers", "secrets", "configmaps", "persistentvolumeclaims",
    "services.nodeports", "services.loadbalancers",
];

/// Checks that no amount is negative, and that what is counted comes in whole numbers.
pub fn check_amounts<'a>(amounts: Map<'a, Quantity<'a>>, check: &mut Check) {
    for (resource, amount) in amounts.iter() {
        check.that(amount).not_negative();
        check.that(amount).must_be("a whole number", |amount| {
            amount.get().rounded_up_to_millis().is_whole() || !is_counted(resource)
        });
    }
}

/// Whether `resource` comes in whole numbers: objects do, and so do extended resources such as `example.com/gpu`.
fn is_counted(resource: &str) -> bool {
    let is_foreign =
        resource.contains('/') && !resource.contains("kubernetes.io/") && !resource.starts_with("requests.");
    COUNTED_RESOURCES.contains(&resource) || (is_foreign && QUALIFIED_NAME.accepts(&format!("requests.{resource}")))
}
