//! Windows options, and the fields that a pod's `os` rules out.

use super::types::{Container, PodSpec, WindowsSecurityContextOptions};
use crate::admission::Check;
use crate::document::{Any, View};
use crate::formats::Format;
use crate::formats::names::{DNS_LABEL, DNS_SUBDOMAIN};

const MAX_CREDENTIAL_SPEC: usize = 64 << 10;

/// The fields that only one operating system reads.
struct OwnFields {
    spec: &'static [&'static str],
    pod_context: &'static [&'static str],
    container_context: &'static [&'static str],
}

const WINDOWS_FIELDS: OwnFields =
    OwnFields { spec: &[], pod_context: &["windowsOptions"], container_context: &["windowsOptions"] };

const LINUX_FIELDS: OwnFields = OwnFields {
    spec: &["hostUsers", "hostPID", "hostIPC", "shareProcessNamespace"],
    pod_context: &[
        "appArmorProfile", "fsGroup", "fsGroupChangePolicy", "runAsGroup", "runAsUser", "seLinuxChangePolicy",
        "seLinuxOptions", "seccompProfile", "supplementalGroups", "supplementalGroupsPolicy", "sysctls",
    ],
    container_context: &[
        "allowPrivilegeEscalation", "appArmorProfile", "capabilities", "privileged", "procMount",
        "readOnlyRootFilesystem", "runAsGroup", "runAsUser", "seLinuxOptions", "seccompProfile",
    ],
};

const WINDOWS_ACCOUNT: Format = Format {
    expected: concat!(
        r"USER or DOMAIN\USER, with a NetBIOS or DNS domain and a user of up to 104 characters, ",
        r#"none of "/\:;|=,+*?<>@[]"#
    ),
    accepts: |account| {
        let is_valid = match account.split_once('\\') {
            Some((domain, user)) => is_windows_domain(domain) && is_windows_user(user),
            None => is_windows_user(account),
        };
        is_valid && !account.contains(|c: char| c.is_ascii_control())
    },
};

fn is_windows_user(user: &str) -> bool {
    user.len() <= 104
        && user.contains(|c| !matches!(c, '.' | ' '))
        && !user.contains(|c| r#""/\:;|=,+*?<>@[]"#.contains(c))
}

fn is_windows_domain(domain: &str) -> bool {
    let is_netbios = (1..=15).contains(&domain.chars().count())
        && !domain.starts_with('.')
        && !domain.contains(|c| r#"\/:*?"<>|"#.contains(c));
    is_netbios || domain.len() < 256 && domain.to_ascii_lowercase().split('.').all(|label| DNS_LABEL.accepts(label))
}

pub fn check_windows_options(options: WindowsSecurityContextOptions<'_>, check: &mut Check) {
    let credentials = options.gmsa_credential_spec();
    check
        .that(credentials)
        .when(credentials.is_set())
        .holds(!credentials.is_empty(), "cannot be empty")
        .no_longer_than(MAX_CREDENTIAL_SPEC);
    check.that(options.gmsa_credential_spec_name()).is(DNS_SUBDOMAIN);
    check.that(options.run_as_user_name()).is(WINDOWS_ACCOUNT);
}

pub fn check_platform(spec: PodSpec<'_>, check: &mut Check) {
    check_host_processes(spec, check);
    let Some(name) = spec.os().if_set().map(|os| os.name()) else { return };
    if check.that(name).required().one_of(&["linux", "windows"]).ok() {
        let foreign = if name == "linux" { WINDOWS_FIELDS } else { LINUX_FIELDS };
        forbid(spec, foreign.spec, name.get(), check);
        forbid(spec.security_context(), foreign.pod_context, name.get(), check);
        for container in spec.all_containers() {
            forbid(container.security_context(), foreign.container_context, name.get(), check);
        }
    }
}

fn forbid<'a>(parent: impl View<'a>, names: &[&'static str], os: &str, check: &mut Check) {
    for name in names.iter().filter(|name| parent.has(name)) {
        check.deny(parent.cast::<Any<'a>>().field(name), format_args!("must not be set when os.name is {os}"));
    }
}

fn check_host_processes<'a>(spec: PodSpec<'a>, check: &mut Check) {
    let host_process_of = |container: Container<'a>| container.security_context().windows_options().host_process();
    let of_pod = spec.security_context().windows_options().host_process().opt();
    let has_any = of_pod == Some(true) || spec.all_containers().any(|container| host_process_of(container).get());
    if !has_any {
        return;
    }
    check.that(spec.host_network()).holds(spec.host_network().get(), "must be true in a pod with host processes");
    for field in spec.all_containers().map(host_process_of) {
        match of_pod {
            Some(value) => {
                check.that(field).must_be(format_args!("{value}, as it is for the pod"), |own| own.get() == value)
            }
            None => check.that(field).holds(field.get(), "must be true in every container, or in none"),
        };
    }
}
