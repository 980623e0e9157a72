//! Security contexts, and the namespaces that a pod shares with its node.

use std::ops::RangeInclusive;

use super::Standard;
use super::paths::INNER_PATH;
use super::platform::check_windows_options;
use super::types::{AppArmorProfile, PodSpec, SeccompProfile, SecurityContext};
use crate::admission::Check;
use crate::document::{Text, View};
use crate::formats::Format;
use crate::rules::Difference;

const IDS: RangeInclusive<i64> = 0..=i32::MAX as i64;
const IPC_KERNEL_SYSCTLS: &[&str] =
    &["sem", "shm", "shmall", "shmmax", "shmmni", "shm_rmid_forced", "msg", "msgmax", "msgmnb", "msgmni"];

const SYSCTL_NAME: Format = Format {
    expected: "a name like net.core.somaxconn, of up to 253 lowercase letters, digits, '-', '_', '.' and '/'",
    accepts: |name| {
        let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
        let is_part = |part: &str| {
            part.starts_with(plain) && part.ends_with(plain) && part.chars().all(|c| plain(c) || matches!(c, '-' | '_'))
        };
        name.len() <= 253 && name.split(['.', '/']).all(is_part)
    },
};

pub fn check_pod_security(spec: PodSpec<'_>, standard: Standard, check: &mut Check) {
    check_host_namespaces(spec, check);
    let context = spec.security_context();
    for id in [context.run_as_user(), context.run_as_group(), context.fs_group()]
        .into_iter()
        .chain(context.supplemental_groups())
    {
        check.that(id).within(IDS);
    }
    check.that(context.fs_group_change_policy()).one_of(&["Always", "OnRootMismatch"]);
    check.that(context.supplemental_groups_policy()).one_of(&["Merge", "Strict"]);
    check.that(context.se_linux_change_policy()).one_of(&["Recursive", "MountOption"]);
    check_sysctls(spec, standard, check);
    check_profiles(context.seccomp_profile(), context.app_armor_profile(), check);
    check_windows_options(context.windows_options(), check);
}

pub fn check_container_security(context: SecurityContext<'_>, host_users: bool, standard: Standard, check: &mut Check) {
    if !context.is_present() {
        return;
    }
    check.that(context.run_as_user()).within(IDS);
    check.that(context.run_as_group()).within(IDS);
    check.that(context.proc_mount()).one_of(&["Default", "Unmasked"]);
    standard.checks_since(Difference::TemplateChecks, check, |check| {
        let is_unmasked = context.proc_mount() == "Unmasked";
        check
            .that(context.proc_mount())
            .when(host_users)
            .holds(!is_unmasked, "can be Unmasked only in a pod with hostUsers: false");
    });
    let escalation = context.allow_privilege_escalation();
    check
        .that(escalation)
        .when(escalation.opt() == Some(false))
        .holds(!context.privileged().get(), "cannot be false in a privileged container")
        .holds(!context.capabilities().add().contains("CAP_SYS_ADMIN"), "cannot be false when CAP_SYS_ADMIN is added");
    check_profiles(context.seccomp_profile(), context.app_armor_profile(), check);
    check_windows_options(context.windows_options(), check);
}

fn check_host_namespaces(spec: PodSpec<'_>, check: &mut Check) {
    if spec.host_users().opt() == Some(false) {
        for shared in [spec.host_network(), spec.host_pid(), spec.host_ipc()] {
            check.that(shared).unset("with hostUsers: false");
        }
    }
    let shares = spec.share_process_namespace();
    check.that(shares).when(shares.get()).holds(!spec.host_pid().get(), "cannot be true together with hostPID");
}

fn check_sysctls(spec: PodSpec<'_>, standard: Standard, check: &mut Check) {
    let Some(sysctls) = spec.security_context().sysctls().if_set() else { return };
    let host_network = spec.host_network().get();
    let host_ipc = spec.host_ipc().get();
    for name in sysctls.iter().map(|sysctl| sysctl.name()) {
        let is_network = matches!(name.get().split_once(['.', '/']), Some(("net", _)));
        let is_ipc = is_ipc_sysctl(name.get());
        if !check.that(name).required().is(SYSCTL_NAME).ok() {
            continue;
        }
        standard.checks_since(Difference::TemplateChecks, check, |check| {
            check
                .that(name)
                .holds(!(is_network && host_network), "would change the node's network, since hostNetwork is true")
                .holds(!(is_ipc && host_ipc), "would change the node's IPC settings, since hostIPC is true");
        });
    }
    check.unique(sysctls.iter().map(|sysctl| sysctl.name()));
}

fn is_ipc_sysctl(name: &str) -> bool {
    // Whichever of '.' and '/' comes first is the separator.
    let separator = name.chars().find(|c| matches!(c, '.' | '/')).unwrap_or('.');
    match name.split_once(separator) {
        Some(("kernel", rest)) => IPC_KERNEL_SYSCTLS.contains(&rest),
        Some(("fs", rest)) => matches!(rest.split_once(separator), Some(("mqueue", _))),
        _ => false,
    }
}

fn check_profiles(seccomp: SeccompProfile<'_>, app_armor: AppArmorProfile<'_>, check: &mut Check) {
    if seccomp.is_present() {
        check_profile_type(seccomp.type_(), seccomp.localhost_profile(), check);
        check.that(seccomp.localhost_profile()).is(INNER_PATH);
    }
    if app_armor.is_present() {
        check_profile_type(app_armor.type_(), app_armor.localhost_profile(), check);
        check
            .that(app_armor.localhost_profile())
            .no_longer_than(4095)
            .must_be("a name with no spaces at either end", |name| !name.is_empty() && name.get().trim() == name.get());
    }
}

fn check_profile_type(type_: Text<'_>, local_profile: Text<'_>, check: &mut Check) {
    check.that(type_).required().one_of(&["RuntimeDefault", "Localhost", "Unconfined"]);
    let mut field = check.that(local_profile);
    if type_ == "Localhost" {
        field.holds(local_profile.is_set(), "is required when type is Localhost");
    } else {
        field.unset("unless type is Localhost");
    }
}
