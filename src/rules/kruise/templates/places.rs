//! Where each kind keeps its pod templates, and what Kruise does with each.

use crate::admission::meta::ObjectMeta;
use crate::cluster::Resource;
use crate::document::{Document, View, views};
use crate::rules::kruise::workloads::NativeStrategy;
use crate::rules::pod_spec::Claims;
use crate::rules::pod_spec::types::{PersistentVolumeClaim, PodTemplateSpec};
use crate::rules::{Context, Stop, resources};

// These views hold only the way to each template. The full views are with the rules of each kind.
views! {
    struct Templated { spec: TemplatedSpec }
    struct TemplatedSpec { template: PodTemplateSpec }
    struct TemplatedWithClaims { spec: SpecWithClaims }
    struct SpecWithClaims: TemplatedSpec { volume_claim_templates: [PersistentVolumeClaim] }

    struct TemplatedUnited { spec: TemplatedUnitedSpec }
    struct TemplatedUnitedSpec { template: SubsetTemplates }
    struct SubsetTemplates {
        stateful_set_template: StatefulSubset = pointer, advanced_stateful_set_template: TemplatedWithClaims = pointer,
        clone_set_template: TemplatedWithClaims = pointer, deployment_template: Templated = pointer,
    }
    /// All that an update may change in a `statefulSetTemplate`. A change to any of it brings in the defaults.
    struct StatefulSubset { metadata: ObjectMeta, spec: StatefulSubsetSpec }
    struct StatefulSubsetSpec: SpecWithClaims { update_strategy: NativeStrategy }

    struct TemplatedCronJob { spec: TemplatedCronSpec }
    struct TemplatedCronSpec { template: JobTemplates }
    struct JobTemplates { job_template: Templated = pointer, broadcast_job_template: Templated = pointer }
}

#[derive(Clone, Copy)]
enum TemplatedKind {
    CloneSet,
    StatefulSet,
    DaemonSet,
    BroadcastJob,
    CronJob,
    UnitedDeployment,
}

const KINDS: &[(Resource<'static>, TemplatedKind)] = &[
    (resources::CLONE_SET, TemplatedKind::CloneSet),
    (resources::ADVANCED_STATEFUL_SET, TemplatedKind::StatefulSet),
    (resources::ADVANCED_DAEMON_SET, TemplatedKind::DaemonSet),
    (resources::BROADCAST_JOB, TemplatedKind::BroadcastJob),
    (resources::ADVANCED_CRON_JOB, TemplatedKind::CronJob),
    (resources::UNITED_DEPLOYMENT, TemplatedKind::UnitedDeployment),
];

/// One pod template of the object, with its claim templates.
pub struct Template<'a> {
    pub pod: PodTemplateSpec<'a>,
    pub claims: Claims<'a>,
    /// Whether Kruise writes Kubernetes' defaults into it.
    pub stores_defaults: bool,
    pub checked: Checked,
}

/// How much of a template Kruise checks.
#[derive(Clone, Copy)]
pub enum Checked {
    Nothing,
    Metadata,
    Whole,
}

impl<'a> Template<'a> {
    fn plain(spec: TemplatedSpec<'a>) -> Self {
        Self { pod: spec.template(), claims: Claims::None, stores_defaults: true, checked: Checked::Whole }
    }

    fn clone_set(spec: SpecWithClaims<'a>) -> Self {
        Self { claims: Claims::Added(spec.volume_claim_templates()), ..Self::plain(*spec) }
    }

    fn stateful_set(spec: SpecWithClaims<'a>) -> Self {
        let claims = Claims::Replacing(spec.volume_claim_templates());
        Self { claims, checked: Checked::Metadata, ..Self::plain(*spec) }
    }

    fn stored_as_written(self) -> Self {
        Self { stores_defaults: false, ..self }
    }
}

/// Calls `visit` with each template of the object being written, once all of them have the right JSON types.
pub fn each_template<'a>(cx: &Context<'a>, mut visit: impl FnMut(Template<'a>)) -> Result<(), Stop> {
    match cx.by_kind(KINDS)? {
        TemplatedKind::CloneSet => visit(Template::clone_set(cx.object::<TemplatedWithClaims<'a>>()?.spec())),
        TemplatedKind::StatefulSet => visit(Template::stateful_set(cx.object::<TemplatedWithClaims<'a>>()?.spec())),
        TemplatedKind::DaemonSet => visit(Template::plain(cx.object::<Templated<'a>>()?.spec()).stored_as_written()),
        TemplatedKind::BroadcastJob => visit(Template::plain(cx.object::<Templated<'a>>()?.spec())),
        TemplatedKind::CronJob => {
            let jobs = cx.object::<TemplatedCronJob<'a>>()?.spec().template();
            let jobs = [jobs.job_template(), jobs.broadcast_job_template()].into_iter().filter(View::is_present);
            for job in jobs {
                visit(Template::plain(job.spec()));
            }
        }
        TemplatedKind::UnitedDeployment => {
            for template in subset_templates(cx.object::<TemplatedUnited<'a>>()?.spec().template()) {
                visit(template);
            }
        }
    }
    Ok(())
}

fn subset_templates(subsets: SubsetTemplates<'_>) -> impl Iterator<Item = Template<'_>> {
    let unchecked = |template| Template { checked: Checked::Nothing, ..template };
    let templates = [
        subsets.stateful_set_template().if_set().map(|set| Template::stateful_set(*set.spec())),
        subsets
            .advanced_stateful_set_template()
            .if_set()
            .map(|set| Template::stateful_set(set.spec()).stored_as_written()),
        subsets.clone_set_template().if_set().map(|set| unchecked(Template::clone_set(set.spec()).stored_as_written())),
        subsets.deployment_template().if_set().map(|set| Template::plain(set.spec()).stored_as_written()),
    ];
    templates.into_iter().flatten()
}

/// Whether `spec.template` is as it was. A CloneSet's or a StatefulSet's claim templates are outside it.
pub fn is_unchanged(cx: &Context<'_>, new: &Document, old: &Document) -> Result<bool, Stop> {
    fn same<'a, V: View<'a>>(new: &'a Document, old: &'a Document) -> bool {
        new.view::<V>().same(old.view())
    }
    Ok(match cx.by_kind(KINDS)? {
        TemplatedKind::UnitedDeployment => same::<TemplatedUnited<'_>>(new, old),
        TemplatedKind::CronJob => same::<TemplatedCronJob<'_>>(new, old),
        TemplatedKind::CloneSet
        | TemplatedKind::StatefulSet
        | TemplatedKind::DaemonSet
        | TemplatedKind::BroadcastJob => same::<Templated<'_>>(new, old),
    })
}
