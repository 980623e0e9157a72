//! The checks of a PodProbeMarker.

use super::{ContainerProbe, MarkerPolicy, PodProbeMarker};
use crate::admission::Check;
use crate::document::{Any, View};
use crate::formats::names::QUALIFIED_NAME;
use crate::formats::url_reference::URL_REFERENCE;
use crate::rules::kruise::pods::readiness_gate;
use crate::rules::metadata::{check_annotations, check_labels, check_selector};
use crate::rules::pod_spec::types::Probe;
use crate::rules::pod_spec::{check_http_headers, check_port};
use crate::rules::resources::POD_PROBE_MARKER;
use crate::rules::{Action, Context, Difference, Done, Release, Rule, Target, rule};

/// The conditions that the kubelet, the scheduler and Kruise write.
const RESERVED: &[&str] =
    &["PodScheduled", "Initialized", "Ready", "ContainersReady", readiness_gate::CONDITION, "InPlaceUpdateReady"];
const ONLY_THE_POD: &str = "in a PodProbeMarker, which probes only the pod's own address";

pub const SPEC: Rule = Rule {
    summary: "A PodProbeMarker selects pods, and each of its probes can run and has an effect",
    why: "The selector has a term and never changes. Each probe has a name of its own, a container, one of `exec`, \
          `httpGet` and `tcpSocket` with no `host`, and a pod condition or a marker policy to record its result in. \
          Nothing fills in `httpGet.path` or `httpGet.scheme`, so both are required.",
    targets: &[Target::writes(POD_PROBE_MARKER)],
    action: Action::Validate(check_marker),
    ..rule!("kruise/pod-probe-marker")
};

fn check_marker(cx: &Context<'_>, check: &mut Check) -> Done {
    let spec = cx.object::<PodProbeMarker<'_>>()?.spec();
    let selector = spec.selector();
    let probes = spec.probes();
    check.that(selector).required().has_terms();
    check_selector(selector, check);
    if let Some(old) = cx.old::<PodProbeMarker<'_>>() {
        // Kruise compares it as written: an empty `matchLabels` is not an absent one.
        check
            .that(selector.cast::<Any<'_>>())
            .advising(&"create another marker")
            .immutable(old.spec().selector().cast());
    }
    check.that(probes).required();
    check.unique(probes.iter().map(|probe| probe.name()));
    check.unique(probes.iter().map(|probe| probe.pod_condition_type()));
    for probe in probes {
        check_entry(probe, cx.release(), check);
    }
    Ok(())
}

fn check_entry(entry: ContainerProbe<'_>, release: Release, check: &mut Check) {
    let name = entry.name();
    let condition = entry.pod_condition_type();
    let policies = entry.marker_policy();
    check
        .that(name)
        .required()
        .holds(!name.get().contains('#'), "must not contain '#', which Kruise puts between marker and probe")
        .holds(!RESERVED.contains(&name.get()), format_args!("{name} is taken by a built-in pod condition"));
    check.that(entry.container_name()).required();
    check_probe(entry.probe(), release, check);
    check.that(entry).holds(condition.is_set() || policies.is_set(), "needs podConditionType or markerPolicy");
    check.that(condition).is(QUALIFIED_NAME);
    if RESERVED.contains(&condition.get()) {
        check.warn(condition, format_args!("{condition} is a built-in condition, which this probe would overwrite"));
    }
    check.unique(policies.iter().map(|policy| policy.state()));
    for policy in policies.iter() {
        check_policy(policy, check);
    }
}

fn check_probe(probe: Probe<'_>, release: Release, check: &mut Check) {
    if check.exactly_one(probe, &["exec", "httpGet", "tcpSocket"]) && probe.grpc().is_set() {
        check.warn(probe.grpc(), "is ignored: Kruise runs no gRPC probes");
    }
    if let Some(exec) = probe.exec().if_set() {
        check.that(exec.command()).required();
    }
    if !release.has(Difference::HttpProbes) {
        check.that(probe.http_get()).unset(Difference::HttpProbes.before());
    } else if let Some(http) = probe.http_get().if_set() {
        check.that(http.path()).required().is(URL_REFERENCE);
        check.that(http.scheme()).required().one_of(&["HTTP", "HTTPS"]);
        check.that(http.host()).unset(ONLY_THE_POD);
        check_port(http.port(), check);
        check_http_headers(http.http_headers(), check);
    }
    if let Some(tcp) = probe.tcp_socket().if_set() {
        release.checks_since(Difference::ProbeHost, check, |check| {
            check.that(tcp.host()).unset(ONLY_THE_POD);
        });
        check_port(tcp.port(), check);
    }
    let seconds = [probe.initial_delay_seconds(), probe.timeout_seconds(), probe.period_seconds()];
    for number in seconds.into_iter().chain([probe.success_threshold(), probe.failure_threshold()]) {
        check.that(number).at_least(0);
    }
}

fn check_policy(policy: MarkerPolicy<'_>, check: &mut Check) {
    check.that(policy.state()).required().one_of(&["Succeeded", "Failed"]);
    check.that(policy).holds(policy.labels().is_set() || policy.annotations().is_set(), "needs labels or annotations");
    check_labels(policy.labels(), check);
    check_annotations(policy.annotations(), check);
}
