//! Probes and lifecycle hooks.

use super::containers::PORTS;
use super::types::{Container, ExecAction, HTTPGetAction, HTTPHeader, LifecycleHandler, Probe, TCPSocketAction};
use super::{Standard, require_within};
use crate::admission::Check;
use crate::document::{IntOrString, List, Text, View};
use crate::formats::names::{HEADER_NAME, PORT_NAME};

pub fn check_probes_and_hooks(container: Container<'_>, grace_seconds: i64, standard: Standard, check: &mut Check) {
    for probe in [container.liveness_probe(), container.startup_probe()].into_iter().filter(View::is_present) {
        check_probe(probe, check);
        check.that(probe.success_threshold()).must_be("1 except in a readiness probe", |count| count.get() == 1);
        check.that(probe.termination_grace_period_seconds()).at_least(1);
    }
    if let Some(probe) = container.readiness_probe().if_set() {
        check_probe(probe, check);
        check.that(probe.success_threshold()).at_least(0);
        check.that(probe.termination_grace_period_seconds()).unset("in a readiness probe");
    }
    let lifecycle = container.lifecycle();
    for hook in [lifecycle.post_start(), lifecycle.pre_stop()].into_iter().filter(View::is_present) {
        check_hook(hook, grace_seconds, standard, check);
    }
}

/// Requires the fields that other probes get by default, in a startup probe that gets none.
pub fn require_startup_defaults(probe: Probe<'_>, check: &mut Check) {
    let http = probe.http_get();
    check.that(probe.success_threshold()).when(probe.is_present()).advising(&"set it to 1").required();
    check.that(http.path()).when(http.is_present()).advising(&"set it, if only to /").required();
    check.that(http.scheme()).when(http.is_present()).advising(&"set it to HTTP or HTTPS").required();
}

fn check_probe(probe: Probe<'_>, check: &mut Check) {
    check.exactly_one(probe, &["exec", "httpGet", "tcpSocket", "grpc"]);
    check_actions(probe.exec(), probe.http_get(), probe.tcp_socket(), check);
    if let Some(grpc) = probe.grpc().if_set() {
        require_within(grpc.port(), PORTS, check);
    }
    let counts =
        [probe.initial_delay_seconds(), probe.timeout_seconds(), probe.period_seconds(), probe.failure_threshold()];
    for count in counts {
        check.that(count).at_least(0);
    }
}

fn check_hook(hook: LifecycleHandler<'_>, grace_seconds: i64, standard: Standard, check: &mut Check) {
    check.exactly_one(hook, &["exec", "httpGet", "tcpSocket", "sleep"]);
    check_actions(hook.exec(), hook.http_get(), hook.tcp_socket(), check);
    let seconds = hook.sleep().seconds();
    let least = if standard.is_kruise() { 1 } else { 0 };
    check.that(seconds).when(hook.sleep().is_present()).holds(
        (least..=grace_seconds).contains(&seconds.get()),
        format_args!(
            "must be from {least} to the pod's terminationGracePeriodSeconds of {grace_seconds}, not {seconds}"
        ),
    );
}

fn check_actions(exec: ExecAction<'_>, http: HTTPGetAction<'_>, tcp: TCPSocketAction<'_>, check: &mut Check) {
    check.that(exec.command()).when(exec.is_present()).required();
    if http.is_present() {
        check_port(http.port(), check);
        check.that(http.scheme()).one_of(&["HTTP", "HTTPS"]);
        check_http_headers(http.http_headers(), check);
    }
    if tcp.is_present() {
        check_port(tcp.port(), check);
    }
}

/// Checks the port of a probe or a hook. It is required, as a number or a name.
pub fn check_port(port: IntOrString<'_>, check: &mut Check) {
    match port.text() {
        None => require_within(port.cast(), PORTS, check),
        Some(name) => {
            let mut field = check.that(port.cast::<Text<'_>>());
            field.required();
            if name.bytes().all(|byte| byte.is_ascii_digit()) {
                field.advising(&"write a number without quotes");
            }
            field.is(PORT_NAME);
        }
    }
}

pub fn check_http_headers<'a>(headers: List<'a, HTTPHeader<'a>>, check: &mut Check) {
    for header in headers.iter() {
        check.that(header.name()).required().is(HEADER_NAME);
    }
}
