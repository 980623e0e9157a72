//! A SidecarSet's containers and volumes, and what an update may do to them.

use std::collections::HashMap;

use super::WRITES;
use super::transfer::SourceContainer;
use super::types::{SidecarContainer, SidecarSet};
use crate::admission::Check;
use crate::document::View;
use crate::formats::Format;
use crate::formats::text::quoted;
use crate::rules::pod_spec::check_sidecars;
use crate::rules::resources::SIDECAR_SET;
use crate::rules::{Action, Context, Difference, Done, Rule, Target, rule};

pub const CONTAINERS: Rule = Rule {
    summary: "A SidecarSet's containers and volumes would make a valid pod",
    why: "The CRD has no schema for them, and a faulty sidecar gets every pod that it is injected into refused. They \
          pass Kubernetes' own checks as a pod made of them alone, so a sidecar mounts only volumes of its SidecarSet. \
          Kruise's own settings on each container are checked too. A field that Kruise does not know is kept, with a \
          warning.",
    targets: WRITES,
    action: Action::Validate(check_containers),
    ..rule!("kruise/sidecarset-containers")
};

pub const UPDATE: Rule = Rule {
    summary: "An update adds no container to a SidecarSet, and changes no upgrade type",
    why: "Kruise updates sidecars inside running pods, which cannot gain a container. A hot upgrade runs two \
          containers where a cold one runs one, so the type cannot change either. Init containers are free to change.",
    targets: &[Target::updates(SIDECAR_SET)],
    action: Action::Validate(check_update),
    ..rule!("kruise/sidecarset-update", old)
};

const SHARING: &[&str] = &["enabled", "disabled"];

const LABEL_OR_ANNOTATION: Format = Format {
    expected: "metadata.labels['KEY'] or metadata.annotations['KEY'], with a valid key",
    accepts: |path| SourceContainer::at(path).is_some(),
};

fn check_containers(cx: &Context<'_>, check: &mut Check) -> Done {
    let spec = cx.object::<SidecarSet<'_>>()?.spec();
    let init_containers = spec.init_containers();
    let containers = spec.containers();
    check.that(spec).holds(containers.is_set() || init_containers.is_set(), "needs containers or initContainers");
    check_sidecars(init_containers.cast(), containers.cast(), spec.volumes(), cx.release(), check);
    for sidecar in containers.iter() {
        check_policies(sidecar, check);
    }
    if !cx.has(Difference::SidecarSleep) {
        for hooks in init_containers.iter().chain(containers).map(|sidecar| sidecar.lifecycle()) {
            for sleep in [hooks.post_start().sleep(), hooks.pre_stop().sleep()] {
                check.that(sleep).unset(format_args!("in a sidecar {}", Difference::SidecarSleep.before()));
            }
        }
    }
    // Kruise accepts each of these faults, so they draw only warnings.
    check.as_warnings(|check| {
        for sidecar in init_containers.iter() {
            check_policies(sidecar, check);
        }
        for sidecar in init_containers.iter().chain(containers) {
            check_effect(sidecar, check);
        }
        check.known_fields(spec, "is not a field that Kruise knows, so its controller will ignore it");
    });
    Ok(())
}

fn check_policies(sidecar: SidecarContainer<'_>, check: &mut Check) {
    check.that(sidecar.pod_inject_policy()).one_of(&["BeforeAppContainer", "AfterAppContainer"]);
    check.that(sidecar.share_volume_policy().type_()).one_of(SHARING);
    for transfer in sidecar.transfer_env() {
        let Some(source) = transfer.source_container_name_from().field_ref().if_set() else { continue };
        check.that(source.api_version()).one_of(&["v1"]);
        check.that(source.field_path()).required().is(LABEL_OR_ANNOTATION);
    }
}

/// Checks that each of Kruise's settings on the sidecar has an effect.
fn check_effect(sidecar: SidecarContainer<'_>, check: &mut Check) {
    let upgrade = sidecar.upgrade_strategy();
    check.that(upgrade.upgrade_type()).one_of(&["ColdUpgrade", "HotUpgrade"]);
    check.that(upgrade.hot_upgrade_empty_image()).when(upgrade.upgrade_type() == "HotUpgrade").required();
    check.that(sidecar.share_volume_device_policy().type_()).one_of(SHARING);
    for env in sidecar.transfer_env() {
        let has_source = env.has("sourceContainerName") || env.source_container_name_from().has("fieldRef");
        check
            .that(env)
            .holds(has_source, "copies nothing without sourceContainerName or sourceContainerNameFrom.fieldRef")
            .holds(env.has("envName") || env.has("envNames"), "copies nothing without envName or envNames");
    }
}

fn check_update(cx: &Context<'_>, check: &mut Check) -> Done {
    let new = cx.object::<SidecarSet<'_>>()?;
    let Some(old) = cx.old::<SidecarSet<'_>>() else { return Ok(()) };
    let stored = old.spec().containers().iter();
    let stored: HashMap<&str, &str> =
        stored.map(|sidecar| (sidecar.name().get(), sidecar.upgrade_strategy().upgrade_type().get())).collect();
    for sidecar in new.spec().containers() {
        let name = sidecar.name();
        let upgrade = sidecar.upgrade_strategy().upgrade_type();
        match stored.get(name.get()) {
            None => {
                let problem = format_args!("{name} is new, and a SidecarSet cannot gain a container");
                check.deny(name, problem).remedy("put it in a SidecarSet of its own");
            }
            Some(was) => {
                let is_kept = was.is_empty() || upgrade.or("ColdUpgrade") == *was;
                check.that(upgrade).holds(is_kept, format_args!("cannot be changed from {}", quoted(was)));
            }
        }
    }
    Ok(())
}
