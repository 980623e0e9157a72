//! The annotation that asks gardenlet for an operation on a Seed, a ManagedSeed or a Gardenlet.

use crate::admission::Check;
use crate::admission::meta::ObjectMeta;

const OPERATION: &str = "gardener.cloud/operation";
pub const RECONCILE: &str = "reconcile";
pub const RENEW_KUBECONFIG: &str = "renew-kubeconfig";

/// What [`check_operation`] needs to know of the object that an update replaces.
#[derive(Clone, Copy)]
pub struct BeforeUpdate<'a> {
    pub metadata: ObjectMeta<'a>,
    pub has_same_spec: bool,
}

/// Checks that the operation is one of `known`, and does not overwrite one that gardenlet has yet to take up.
pub fn check_operation<'a>(
    metadata: ObjectMeta<'a>,
    stored: Option<BeforeUpdate<'a>>,
    known: &[&str],
    check: &mut Check,
) {
    let operation = metadata.annotations().entry(OPERATION);
    if operation.is_empty() {
        return;
    }
    check.that(operation).one_of(known);
    let Some(stored) = stored else { return };
    // Where nothing else raises the generation, Gardener raises it for `reconcile`, and removes the annotation before
    // it validates.
    let starts_deletion = metadata.is_being_deleted() && !stored.metadata.is_being_deleted();
    let is_consumed = operation == RECONCILE && stored.has_same_spec && !starts_deletion;
    let pending = stored.metadata.annotations().entry(OPERATION);
    check
        .that(operation)
        .when(!pending.is_empty() && !is_consumed)
        .advising(&"wait until gardenlet has removed it")
        .immutable(pending);
}
