//! SelfHostedShootExposure: the load balancer in front of a self-hosted Shoot's control plane.

use super::types::CommonSpec;
use crate::admission::Check;
use crate::document::{View, views};
use crate::formats::cidr::LEGACY_IP_ADDRESS;
use crate::formats::names::DNS_SUBDOMAIN;
use crate::formats::text::quoted;
use crate::rules::gardener::references::{ObjectReference, SECRET, check_reference};
use crate::rules::resources::SELF_HOSTED_SHOOT_EXPOSURE;
use crate::rules::{Action, Context, Done, Rule, Target, rule};

pub const EXPOSURE: Rule = Rule {
    summary: "A SelfHostedShootExposure has a port and endpoints, with addresses that fit their types",
    why: "An extension puts a load balancer in front of these endpoints, the control plane nodes of a self-hosted \
          Shoot. Its credentials, if any, are a Secret in the same namespace.",
    targets: &[Target::writes(SELF_HOSTED_SHOOT_EXPOSURE)],
    action: Action::Validate(check_exposure),
    ..rule!("gardener/shoot-exposure")
};

views! {
    struct Exposure { spec: Spec }
    pub struct Spec: CommonSpec {
        credentials_ref: ObjectReference = pointer, port: Int32 = nullable, endpoints: [Endpoint] = always,
    }
    pub struct Endpoint { node_name: Text = always, addresses: [NodeAddress] = always }
    pub struct NodeAddress { type_: Text = always, address: Text = always }
}

const ADDRESS_TYPES: &[&str] = &["Hostname", "InternalIP", "ExternalIP", "InternalDNS", "ExternalDNS"];

fn check_exposure(cx: &Context<'_>, check: &mut Check) -> Done {
    let spec = cx.object::<Exposure<'_>>()?.spec();
    if let Some(credentials) = spec.credentials_ref().if_set() {
        check_reference(credentials, &[SECRET], check);
        check
            .that(credentials.namespace())
            .must_be(format_args!("the object's own namespace, {}", quoted(cx.namespace())), |namespace| {
                namespace == cx.namespace()
            });
    }
    check.that(spec.port()).required().within(1..=65535);
    check.that(spec.endpoints()).required();
    for endpoint in spec.endpoints() {
        check.that(endpoint.node_name()).required();
        for entry in endpoint.addresses() {
            let is_known = check.that(entry.type_()).required().one_of(ADDRESS_TYPES).ok();
            let format = if entry.type_().get().ends_with("IP") { LEGACY_IP_ADDRESS } else { DNS_SUBDOMAIN };
            check.that(entry.address()).required().when(is_known).is(format);
        }
    }
    Ok(())
}
