//! The namespaces in which only one of the two sets of webhooks is called.

use std::collections::BTreeSet;

use super::webhooks::{Webhook, WebhookCall, WebhookConfiguration};
use super::{Preflight, error, note, warning};
use crate::cluster::{Compiled, Lookup, LookupError, ObjectRef};
use crate::formats::selector::Selector;
use crate::formats::text::listed;
use crate::rules::namespace_labels::NamespaceLabels;
use crate::rules::resources::{KNOWN, NAMESPACE};

pub const ID: &str = "takeover/namespaces";

/// How the switch would change the calls for each namespace.
pub struct Coverage(Vec<NamespaceCoverage>);

struct NamespaceCoverage {
    name: String,
    labels: NamespaceLabels,
    /// The resources that only wicket would be called for.
    gained: BTreeSet<String>,
    /// The resources that only Kruise is called for.
    lost: BTreeSet<String>,
}

impl Coverage {
    /// Lists every namespace, with no change noted yet.
    pub async fn read(preflight: &Preflight<'_>) -> Lookup<Self> {
        let stored = preflight.list(NAMESPACE, None).await?;
        let namespaces = stored.iter().map(|object| NamespaceCoverage {
            name: object.metadata().name().get().into(),
            labels: NamespaceLabels::compile(object),
            gained: BTreeSet::new(),
            lost: BTreeSet::new(),
        });
        Ok(Self(namespaces.collect()))
    }

    /// Notes where only one side is called, for each kind of request that both register for. A kind that only one
    /// registers for is a matter of the feature gates, which are compared elsewhere.
    pub fn compare(&mut self, planned: &[WebhookConfiguration<'_>], theirs: WebhookConfiguration<'_>) -> Lookup<()> {
        let ours = || planned.iter().flat_map(WebhookConfiguration::webhooks).filter(Webhook::is_of_kruise_family);
        for call in ours().flat_map(|webhook| webhook.calls()).filter(is_namespaced) {
            let before = selectors(theirs.webhooks().iter(), call)?;
            if before.is_empty() {
                continue;
            }
            let after = selectors(ours(), call)?;
            for namespace in &mut self.0 {
                let is_selected =
                    |selectors: &[Selector]| selectors.iter().any(|selector| selector.matches(&namespace.labels));
                let changed = match (is_selected(&before), is_selected(&after)) {
                    (false, true) => &mut namespace.gained,
                    (true, false) => &mut namespace.lost,
                    _ => continue,
                };
                changed.insert(call.resource.into());
            }
        }
        Ok(())
    }

    /// Adds a finding for each namespace that gains or loses calls.
    pub fn report(self, preflight: &mut Preflight<'_>) {
        const REMEDY: &str = "make Kruise's namespaceSelector and that of wicket's family kruise agree first";
        for NamespaceCoverage { name, gained, lost, .. } in &self.0 {
            let subject = ObjectRef { resource: NAMESPACE, namespace: "", name };
            if !gained.is_empty() {
                let problem = format_args!("Kruise skips its {}, and wicket would not", listed(gained, "and"));
                preflight.add(subject, error(ID, problem, REMEDY));
            }
            if lost.is_empty() {
                continue;
            }
            let problem = format!("wicket would skip its {}, and Kruise does not", listed(lost, "and"));
            // The pods of these two must start while wicket is down, so no setting covers them.
            let finding = if *name == preflight.installation.namespace {
                note(ID, format_args!("{problem}: wicket runs there"))
            } else if *name == preflight.policy.settings.kruise_namespace {
                warning(ID, format_args!("{problem}: Kruise runs there"))
            } else {
                error(ID, problem, REMEDY)
            };
            preflight.add(subject, finding);
        }
    }
}

/// Whether the resource is namespaced. The API server applies no `namespaceSelector` to a cluster-wide kind.
fn is_namespaced(call: &WebhookCall<'_>) -> bool {
    !KNOWN.iter().any(|known| known.group == call.group && known.plural == call.resource && !known.namespaced)
}

/// The `namespaceSelector` of each of `webhooks` that receives `call`.
fn selectors<'a>(webhooks: impl Iterator<Item = Webhook<'a>>, call: WebhookCall<'_>) -> Lookup<Vec<Selector>> {
    let compile = |webhook: Webhook<'a>| {
        let broken =
            |fault| LookupError::Lasting(format!("the namespaceSelector of {} is broken: {fault}", webhook.name()));
        webhook.namespace_selector().compile().map_err(broken)
    };
    webhooks.filter(|webhook| webhook.receives(call)).map(compile).collect()
}
