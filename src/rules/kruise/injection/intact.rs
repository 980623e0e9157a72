//! Whether a container in a pod still holds every value of the sidecar that it was made from.
//!
//! It may hold more: the API server fills in defaults after each webhook, and other webhooks add variables and mounts.

use std::collections::HashMap;

use crate::document::{Any, Field, Json, List, Node, Shape, Struct, View};
use crate::rules::pod_spec::types::{Container, EnvVar, Probe};

/// The lists that must be equal as a whole: with one more word, a command is another command.
const WHOLE_LISTS: [&str; 2] = ["command", "args"];
/// The fields of a container that [`holds_all`] compares in a way of their own.
const SET_APART: [&str; 4] = ["env", "volumeMounts", "volumeDevices", "livenessProbe"];

/// Whether `held`, the container in the pod, has every value of `given`, the sidecar as it would be injected now.
/// `moved_probe` is the liveness probe that was taken out of `held`, for Kruise to run.
pub fn holds_all<'a>(held: Container<'a>, given: Container<'a>, moved_probe: Option<Probe<'a>>) -> bool {
    let Shape::Struct(container) = Container::SHAPE else { return false };
    let probe = held.liveness_probe().if_set().or(moved_probe).unwrap_or(held.liveness_probe());
    holds_fields(container, held.node(), given.node(), &SET_APART)
        && holds_view(probe, given.liveness_probe())
        && holds_by_key(held.env(), given.env(), |variable| variable.name().get(), holds_variable)
        && holds_by_key(held.volume_mounts(), given.volume_mounts(), |mount| mount.mount_path().get(), holds_view)
        && holds_by_key(held.volume_devices(), given.volume_devices(), |device| device.device_path().get(), holds_view)
}

/// Whether, for each key in `given`, `held` has the same items with that key, wherever they stand. It may not have a
/// further one, which would override them.
fn holds_by_key<'a, V: View<'a>>(
    held: List<'a, V>,
    given: List<'a, V>,
    key_of: impl Fn(&V) -> &'a str,
    holds_item: impl Fn(V, V) -> bool,
) -> bool {
    let by_key = |list: List<'a, V>| {
        let mut groups: HashMap<&str, Vec<V>> = HashMap::new();
        for item in list {
            groups.entry(key_of(&item)).or_default().push(item);
        }
        groups
    };
    let held = by_key(held);
    by_key(given).iter().all(|(key, given)| {
        let held = held.get(key).map_or(&[][..], Vec::as_slice);
        held.len() == given.len() && held.iter().zip(given).all(|(held, given)| holds_item(*held, *given))
    })
}

/// Whether `held` is the variable `given`. Unlike other fields, a value that `given` leaves out must stay empty.
fn holds_variable<'a>(held: EnvVar<'a>, given: EnvVar<'a>) -> bool {
    held.value().get() == given.value().get()
        && held.value_from().is_set() == given.value_from().is_set()
        && holds_view(held, given)
}

fn holds_view<'a, V: View<'a>>(held: V, given: V) -> bool {
    holds(V::SHAPE, held.node(), given.node())
}

/// Whether `held` has every value of `given`. Values are compared as Go would decode them, and one that Go cannot tell
/// from absence asks for nothing.
fn holds(shape: &Shape, held: &Node<'_>, given: &Node<'_>) -> bool {
    if !shape.is_set(given) {
        return true;
    }
    if held.json() == Json::Null {
        return false;
    }
    match shape.undeferred() {
        Shape::Struct(parent) => holds_fields(parent, held, given, &[]),
        Shape::Map(item) => {
            given.members().all(|(key, value)| held.find(key).is_some_and(|found| holds(item, &found, &value)))
        }
        Shape::List(item) => {
            // The given items must come in their order, with any others between them.
            let mut rest = held.items();
            given.items().all(|value| rest.any(|found| holds(item, &found, &value)))
        }
        scalar => scalar.difference(held, given, &[]).is_none(),
    }
}

fn holds_fields(parent: &Struct, held: &Node<'_>, given: &Node<'_>, except: &[&str]) -> bool {
    let mut members = given.members().filter(|(name, _)| !except.contains(name));
    members.all(|(name, value)| match parent.field(name) {
        Some(field) => holds_field(field, held, given),
        // Kruise and the API server each drop the fields that they do not know.
        None => held.find(name).is_none_or(|found| Any::SHAPE.difference(&found, &value, &[]).is_none()),
    })
}

fn holds_field(field: &Field, held: &Node<'_>, given: &Node<'_>) -> bool {
    let held = held.field(field.name, field.declared.presence());
    let given = given.field(field.name, field.declared.presence());
    if WHOLE_LISTS.contains(&field.name) && given.count() > 0 {
        return field.shape.difference(&held, &given, &[]).is_none();
    }
    holds(field.shape, &held, &given)
}
