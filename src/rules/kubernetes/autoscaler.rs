//! HorizontalPodAutoscalers, in both of their versions.

use k8s_openapi::api::autoscaling::{v1, v2};

use super::kind_checks::{KindChecks, ObjectWrite};
use super::kinds::resource_of;
use super::names::PATH_SEGMENT;
use super::writes;
use crate::admission::{Check, split_api_version};
use crate::document::{Any, View, views};
use crate::formats::names::DNS_LABEL;
use crate::formats::quantity::Amount;
use crate::rules::pod_spec::{CONTAINER_RESOURCE, require_within};
use crate::rules::{Action, Rule, rule};

pub const AUTOSCALER: Rule = Rule {
    summary: "A HorizontalPodAutoscaler has a target, a range of replicas and complete metrics",
    why: "Each metric fills in the one source that its `type` names. `minReplicas: 0` needs an Object or External \
          metric, and then draws a warning, as only a cluster with the gate `HPAScaleToZero` takes it.",
    targets: &[
        writes(resource_of::<v2::HorizontalPodAutoscaler>()),
        writes(resource_of::<v1::HorizontalPodAutoscaler>()),
    ],
    action: Action::Validate(|cx, check| KindChecks::new(Autoscaler::SHAPE, validate).judge(cx, check)),
    ..rule!("kubernetes/horizontalpodautoscaler")
};

/// Each type of metric, with its name in `type` and the field that describes it.
const METRIC_TYPES: [(MetricType, &str, &str); 5] = [
    (MetricType::Resource, "Resource", "resource"),
    (MetricType::ContainerResource, "ContainerResource", "containerResource"),
    (MetricType::Pods, "Pods", "pods"),
    (MetricType::Object, "Object", "object"),
    (MetricType::External, "External", "external"),
];

#[derive(Clone, Copy)]
enum MetricType {
    Resource,
    ContainerResource,
    Pods,
    Object,
    External,
}

const POSITIVE: std::ops::RangeInclusive<i64> = 1..=i32::MAX as i64;

views! {
    struct Autoscaler { spec: Spec }
    struct Spec {
        scale_target_ref: Reference, min_replicas: Int32 = pointer, max_replicas: Int32, metrics: [Metric],
        behavior: Behavior = pointer, target_cpu "targetCPUUtilizationPercentage": Int32 = pointer,
    }
    struct Reference { kind: Text, name: Text, api_version: Text }
    struct Metric {
        type_: Text, resource: MetricSource = pointer, container_resource: MetricSource = pointer,
        pods: MetricSource = pointer, object: MetricSource = pointer, external: MetricSource = pointer,
    }
    /// The fields of every type of source.
    struct MetricSource {
        name: Text, container: Text, metric: MetricName, described_object: Reference, target: MetricTarget,
    }
    struct MetricName { name: Text }
    struct MetricTarget {
        type_: Text, value: Quantity = pointer, average_value: Quantity = pointer, average_utilization: Int32 = pointer,
    }
    struct Behavior { scale_up: Scaling = pointer, scale_down: Scaling = pointer }
    struct Scaling {
        stabilization_window_seconds: Int32 = pointer, select_policy: Text = pointer, policies: [ScalingPolicy],
    }
    struct ScalingPolicy { type_: Text, value: Int32, period_seconds: Int32 }
}

fn validate(write: ObjectWrite<'_>, check: &mut Check) {
    let spec = write.object::<Autoscaler<'_>>().spec();
    let target = spec.scale_target_ref();
    check_reference(target, check);
    write.standard.late_checks(check, |check| {
        let has_group = !split_api_version(target.api_version().get()).0.is_empty();
        check
            .that(target.api_version())
            .when(target.kind() != "ReplicationController")
            .holds(has_group, "must have a group and a version, like apps/v1");
    });
    check_replicas(spec, check);
    check.that(spec.target_cpu()).at_least(1);
    for metric in spec.metrics() {
        check_metric(metric, check);
    }
    for scaling in [spec.behavior().scale_up(), spec.behavior().scale_down()] {
        check_scaling(scaling, check);
    }
}

fn check_reference(reference: Reference<'_>, check: &mut Check) {
    check.that(reference.kind()).required().is(PATH_SEGMENT);
    check.that(reference.name()).required().is(PATH_SEGMENT);
    check.that(reference.api_version()).must_be("a group and a version", |text| text.get().matches('/').count() < 2);
}

fn check_replicas(spec: Spec<'_>, check: &mut Check) {
    let least = spec.min_replicas();
    // Only a metric that does not come from the pods can scale a workload up from 0.
    let can_wake = spec.metrics().iter().any(|metric| matches!(metric.type_().get(), "Object" | "External"));
    if least.opt() == Some(0) && can_wake {
        check.warn(least, "can be 0 only in a cluster with the feature gate HPAScaleToZero");
    } else {
        check.that(least).at_least(1);
    }
    check.that(spec.max_replicas()).required().at_least(least.get().max(1));
}

fn check_metric(metric: Metric<'_>, check: &mut Check) {
    if !check.that(metric.type_()).required().one_of(&METRIC_TYPES.map(|(_, name, _)| name)).ok() {
        return;
    }
    for (type_, name, field) in METRIC_TYPES {
        let source: MetricSource<'_> = metric.cast::<Any<'_>>().field(field).cast();
        if metric.type_() != name {
            check.that(source).unset(format_args!("unless type is {name}"));
        } else if check.that(source).required().ok() {
            check_source(source, type_, check);
        }
    }
}

fn check_source(source: MetricSource<'_>, type_: MetricType, check: &mut Check) {
    let target = source.target();
    check.that(target.type_()).required().one_of(&["Utilization", "Value", "AverageValue"]);
    for amount in [target.value(), target.average_value()] {
        check.that(amount).must_be("more than 0", |amount| amount.get() > Amount::default());
    }
    check.that(target.average_utilization()).at_least(1);
    if matches!(type_, MetricType::Resource | MetricType::ContainerResource) {
        check.that(source.name()).required();
        check.exactly_one(target, &["averageUtilization", "averageValue"]);
    } else {
        check.that(source.metric().name()).required().is(PATH_SEGMENT);
    }
    match type_ {
        MetricType::Resource => {}
        MetricType::ContainerResource => {
            check.that(source.name()).is(CONTAINER_RESOURCE);
            check.that(source.container()).required().is(DNS_LABEL);
        }
        MetricType::Pods => _ = check.that(target.average_value()).required(),
        MetricType::External => _ = check.exactly_one(target, &["value", "averageValue"]),
        MetricType::Object => {
            check_reference(source.described_object(), check);
            check.that(target).holds(target.has("value") || target.has("averageValue"), "needs value or averageValue");
        }
    }
}

fn check_scaling(scaling: Scaling<'_>, check: &mut Check) {
    check.that(scaling.stabilization_window_seconds()).within(0..=3600);
    check.that(scaling.select_policy()).one_of(&["Max", "Min", "Disabled"]);
    let policies = scaling.policies();
    check.that(policies).when(policies.is_present()).holds(!policies.is_empty(), "must hold a policy, or be left out");
    for policy in policies {
        check.that(policy.type_()).required().one_of(&["Pods", "Percent"]);
        require_within(policy.value(), POSITIVE, check);
        require_within(policy.period_seconds(), 1..=1800, check);
    }
}
