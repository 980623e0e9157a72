//! Warns of a workload whose template hands protection on to objects that its controller must delete.

use std::collections::BTreeMap;

use serde_json::json;

use super::hooks::{SCALE_DOWNS, TEMPLATE_LABELS};
use super::inquiry::Inquiry;
use super::label::ProtectionLevel;
use super::search::ObstacleSearch;
use super::subject::{Subject, without_ordinal};
use super::{GATES, LABEL};
use crate::admission::Check;
use crate::admission::meta::{LabelSelector, ObjectMeta};
use crate::cluster::{Lookup, LookupError, Query};
use crate::document::{Document, views};
use crate::rules::resources::{ADVANCED_STATEFUL_SET, DEPLOYMENT, PERSISTENT_VOLUME_CLAIM, REPLICA_SET, STATEFUL_SET};
use crate::rules::{Action, Context, Done, Mode, Need, Rule, Stop, Survey, Target, rule};

pub const TEMPLATE_LABEL: Rule = Rule {
    summary: "A Deployment's pod template is not labelled Always",
    why: "A Deployment gives the labels of its pod template to its ReplicaSets. Each is then protected, so the old \
          ones pile up, and the Deployment cannot be deleted. The pods are not protected. Kustomize's `commonLabels` \
          puts a label there.",
    targets: &[Target::writes(DEPLOYMENT).through(&TEMPLATE_LABELS)],
    gates: GATES,
    mode: Mode::Warn,
    action: Action::Validate(check_pod_template),
    surveys: &[Survey::Objects(Action::Validate(check_pod_template))],
    ..rule!("protection/template-label")
};

pub const SCALE_DOWN: Rule = Rule {
    summary: "A StatefulSet does not delete protected claims when it is scaled down",
    why: "With `whenScaled: Delete`, a scale-down makes each pod the owner of its claims. A protected claim outlives \
          the pod and still names it, and the StatefulSet then never scales back up, with no error. `wicket scan` \
          gives the commands that free such a claim.",
    targets: &[
        Target::writes(STATEFUL_SET).through(&SCALE_DOWNS),
        Target::writes(ADVANCED_STATEFUL_SET).through(&SCALE_DOWNS),
    ],
    gates: GATES,
    needs: &[Need::List(PERSISTENT_VOLUME_CLAIM)],
    mode: Mode::Warn,
    fails_open: true,
    action: Action::ValidateAsync(|cx, check| Box::pin(check_scale_down(cx, check))),
    surveys: &[Survey::Objects(Action::ValidateAsync(|cx, check| Box::pin(check_scale_down(cx, check))))],
    ..rule!("protection/scale-down")
};

views! {
    struct WithTemplates { spec: SpecWithTemplates }
    struct SpecWithTemplates {
        selector: LabelSelector, template: TemplateMetadata, volume_claim_templates: [TemplateMetadata],
        persistent_volume_claim_retention_policy: ClaimRetentionPolicy,
    }
    struct TemplateMetadata { metadata: ObjectMeta }
    struct ClaimRetentionPolicy { when_scaled: Text }
}

fn check_pod_template(cx: &Context<'_>, check: &mut Check) -> Done {
    let label = cx.document()?.view::<WithTemplates<'_>>().spec().template().metadata().labels().entry(LABEL);
    if ProtectionLevel::parse(label.get()) == Some(ProtectionLevel::Always)
        && !cx.settings.protection.adds_as_disposable(REPLICA_SET)
    {
        check
            .deny(label, "protects each ReplicaSet of this Deployment and no pod, so old ReplicaSets pile up")
            .remedy("label the Deployment itself, and not its template");
    }
    Ok(())
}

async fn check_scale_down(cx: &Context<'_>, check: &mut Check) -> Done {
    let set = Subject::of(cx)?;
    let spec = set.document.view::<WithTemplates<'_>>().spec();
    let when_scaled = spec.persistent_volume_claim_retention_policy().when_scaled();
    if when_scaled != "Delete" {
        return Ok(());
    }
    let inquiry = Inquiry::new(cx);
    let has_protected_claims = match has_protected_claims(set, spec, &inquiry).await {
        Err(Stop::Lookup(LookupError::Offline(_))) => false,
        found => found?,
    };
    if has_protected_claims {
        check
            .deny(
                when_scaled,
                "cannot delete protected claims, and after a scale-down this StatefulSet will not scale back up",
            )
            .remedy("set it to Retain");
    }
    Ok(())
}

/// Whether the claims that `set` would make are protected, or one that it has made is.
async fn has_protected_claims(
    set: Subject<'_>,
    spec: SpecWithTemplates<'_>,
    inquiry: &Inquiry<'_>,
) -> Result<bool, Stop> {
    let mut stems = Vec::new();
    for template in spec.volume_claim_templates().iter() {
        let stem = format!("{}-{}", template.metadata().name().get(), set.name());
        let claim = claim_from_template(&stem, template, set, spec, inquiry.cx.namespace())?;
        if is_protected(&claim, inquiry).await? {
            return Ok(true);
        }
        stems.push(stem);
    }
    Ok(!stems.is_empty() && has_protected_claim_named(&stems, inquiry).await?)
}

/// The metadata of a claim as the controller of `set` would make it from `template`.
fn claim_from_template(
    name: &str,
    template: TemplateMetadata<'_>,
    set: Subject<'_>,
    spec: SpecWithTemplates<'_>,
    namespace: &str,
) -> Result<Document, Stop> {
    // The controller adds the labels of the selector to those of the template.
    let mut labels: BTreeMap<String, String> = template.metadata().labels().to_owned_map();
    labels.extend(spec.selector().match_labels().to_owned_map::<Vec<_>>());
    let owner = json!({"kind": set.kind, "name": set.name(), "controller": true});
    let metadata = json!({"name": name, "namespace": namespace, "labels": labels, "ownerReferences": [owner]});
    Ok(Document::from_value(&json!({"metadata": metadata}))?)
}

/// Whether a protected claim exists whose name is one of `stems` and an ordinal. It may have been labelled by hand.
async fn has_protected_claim_named(stems: &[String], inquiry: &Inquiry<'_>) -> Lookup<bool> {
    let namespace = Some(inquiry.cx.namespace());
    let search = ObstacleSearch { inquiry, namespace, cascade: None };
    for selector in search.selectors(PERSISTENT_VOLUME_CLAIM) {
        let query = Query { namespace, labels: Some(&selector), fields: None, metadata_only: true };
        let mut pages = inquiry.cx.cluster.pages(PERSISTENT_VOLUME_CLAIM, query);
        while let Some(claims) = pages.next().await? {
            for claim in &claims {
                let stem = without_ordinal(claim.metadata().name().get());
                if stems.iter().any(|known| Some(known.as_str()) == stem) && is_protected(claim, inquiry).await? {
                    return Ok(true);
                }
            }
        }
    }
    Ok(false)
}

async fn is_protected(claim: &Document, inquiry: &Inquiry<'_>) -> Lookup<bool> {
    let obstacles = inquiry.obstacles(Subject::new(PERSISTENT_VOLUME_CLAIM, claim)).await?;
    Ok(obstacles.iter().any(|obstacle| obstacle.severity(inquiry.cx).is_some()))
}
