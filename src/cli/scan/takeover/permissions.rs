//! Asks the API server whether wicket's service account may do all that its rules will.

use std::collections::BTreeSet;

use super::{Preflight, error, warning};
use crate::cluster::{Cluster, Lookup, Lookups, ObjectRef, Resource};
use crate::registration::rbac::{Permission, permissions};
use crate::rules::kruise::owner_kinds;

const ID: &str = "takeover/permissions";
const SERVICE_ACCOUNT: Resource<'static> = Resource::namespaced("", "v1", "ServiceAccount", "serviceaccounts");

pub async fn check(preflight: &mut Preflight<'_>) -> Lookup<()> {
    let namespace = preflight.installation.namespace.as_str();
    let account = ObjectRef { resource: SERVICE_ACCOUNT, namespace, name: &preflight.installation.name };
    let is_installed = preflight.cluster.get(SERVICE_ACCOUNT, namespace, account.name).await?.is_some();
    if !is_installed {
        let problem =
            "does not exist, so your own permissions were checked in its place; scan again once wicket is installed";
        preflight.add(account, warning(ID, problem));
    }
    for permission in needed(preflight).await? {
        let attributes = permission.attributes();
        let is_granted = if is_installed {
            preflight.cluster.api().permits_account(namespace, account.name, attributes).await?
        } else {
            preflight.cluster.api().permits(attributes).await?
        };
        if !is_granted {
            let finding =
                error(ID, format_args!("may not {permission}"), "grant that, as with the chart's rbac.extraRules");
            preflight.add(account, finding);
        }
    }
    Ok(())
}

/// What the rules declare, and reading each custom kind that they would meet among the owners of pods.
async fn needed(preflight: &Preflight<'_>) -> Lookup<BTreeSet<Permission>> {
    let mut needed = permissions(preflight.policy, &preflight.installation.name);
    let cluster = Lookups::read_only(preflight.cluster);
    for kind in owner_kinds::in_use(cluster, &preflight.policy.settings.kruise_namespace).await? {
        needed.insert(Permission { verb: "get", group: kind.group, resource: kind.plural, object: None });
    }
    Ok(needed)
}
