//! OperatingSystemConfig: the units, files and container runtime of the nodes of a pool.

use std::collections::{HashMap, HashSet};

use super::types::CommonSpec;
use crate::admission::Check;
use crate::document::{Json, View, views};
use crate::formats::Format;
use crate::formats::names::DNS_SUBDOMAIN;
use crate::formats::url_reference::{is_web, scheme_if_it_has_a_host};
use crate::rules::resources::OPERATING_SYSTEM_CONFIG;
use crate::rules::{Action, Context, Done, Rule, Target, rule};

pub const CONFIG: Rule = Rule {
    summary: "An OperatingSystemConfig has complete units and files, and valid containerd settings",
    why: "Every node of a pool applies this configuration. Each file has one source, and two files share a path \
          only if they are for different hosts. A unit's `filePaths` name files that exist. The units and files that \
          the extension has added in the status count too.",
    targets: &[Target::writes(OPERATING_SYSTEM_CONFIG)],
    action: Action::Validate(check_config),
    ..rule!("gardener/operating-system-config")
};

views! {
    struct OperatingSystemConfig { spec: Spec, status: Status }
    struct Status { extension_units: [Unit], extension_files: [NodeFile] }
    pub struct Spec: CommonSpec {
        purpose: Text = always, cri_config: CriConfig = pointer, units: [Unit], files: [NodeFile],
        in_place_updates: InPlaceUpdates = pointer,
    }
    pub struct Unit {
        name: Text = always, command: Text = pointer, enable: Bool = pointer, content: Text = pointer,
        drop_ins: [DropIn], file_paths: [Text],
    }
    pub struct DropIn { name: Text = always, content: Text = always }
    pub struct NodeFile {
        location "path": Text = always, permissions: Int64 = pointer, content: Content = always,
        host_name: Text = pointer,
    }
    pub struct Content {
        secret_ref: FromSecret = pointer, inline: Inline = pointer, image_ref: FromImage = pointer,
        transmit_unencoded: Bool = pointer,
    }
    pub struct FromSecret { name: Text = always, data_key: Text = always }
    pub struct Inline { encoding: Text = always, data: Text = always }
    pub struct FromImage { image: Text = always, file_path_in_image: Text = always }
    pub struct CriConfig {
        name: Text = always where [OneOf(&["containerd"])], cgroup_driver: Text = pointer,
        containerd: Containerd = pointer,
    }
    pub struct Containerd { sandbox_image: Text = always, registries: [Registry], plugins: [Plugin] }
    pub struct Registry {
        upstream: Text = always, server: Text = pointer, hosts: [Mirror], readiness_probe: Bool = pointer,
    }
    pub struct Mirror { url: Text = always, capabilities: [Text], ca_certs: [Text], override_path: Bool = pointer }
    pub struct Plugin { op: Text = pointer, keys "path": [Text] = always, values: Any = pointer }
    pub struct InPlaceUpdates {
        operating_system_version: Text = always, kubelet: Text = always, credentials_rotation: Rotations = pointer,
    }
    pub struct Rotations { certificate_authorities: Rotation = pointer, service_account_key: Rotation = pointer }
    pub struct Rotation { last_initiation_time: Time = pointer }
}

const UPSTREAM: Format = Format {
    expected: "_default, or a lowercase host name with an optional port, like registry.example.com:5000",
    accepts: |text| match text.split_once(':') {
        Some((host, port)) => {
            DNS_SUBDOMAIN.accepts(host) && !port.starts_with(['0', '+']) && port.parse::<u16>().is_ok()
        }
        None => text == "_default" || DNS_SUBDOMAIN.accepts(text),
    },
};

fn check_config(cx: &Context<'_>, check: &mut Check) -> Done {
    let config = cx.object::<OperatingSystemConfig<'_>>()?;
    let spec = config.spec();
    let status = config.status();
    let runtime = spec.cri_config();
    check.that(spec.purpose()).required().one_of(&["provision", "reconcile"]);
    check.that(runtime.cgroup_driver()).one_of(&["cgroupfs", "systemd"]);
    if let Some(containerd) = runtime.containerd().if_set()
        && check.that(containerd).when(spec.purpose() == "provision").unset("with the purpose provision").ok()
    {
        check_containerd(containerd, check);
    }
    let files = spec.files().iter().chain(status.extension_files());
    let paths: HashSet<&str> = files.clone().map(|file| file.location().get()).collect();
    for unit in spec.units().iter().chain(status.extension_units()) {
        check_unit(unit, &paths, check);
    }
    for file in files.clone() {
        check_file(file, check);
    }
    check_distinct_paths(files, check);
    Ok(())
}

fn check_containerd(containerd: Containerd<'_>, check: &mut Check) {
    check.that(containerd.sandbox_image()).required();
    for registry in containerd.registries().iter() {
        check_registry(registry, check);
    }
    check.unique(containerd.registries().iter().map(|registry| registry.upstream()));
    for plugin in containerd.plugins().iter() {
        check_plugin(plugin, check);
    }
}

fn check_registry(registry: Registry<'_>, check: &mut Check) {
    check.that(registry.upstream()).required().is(UPSTREAM);
    // A URL may hold a password, so the messages do not quote it.
    let server = registry.server();
    let is_web_url = scheme_if_it_has_a_host(server.get()).is_some_and(is_web);
    check.that(server).when(server.is_set()).holds(is_web_url, "must be an http or https URL with a host");
    for mirror in registry.hosts() {
        let has_host = scheme_if_it_has_a_host(mirror.url().get()).is_some();
        check.that(mirror.url()).required().holds(has_host, "must be a URL with a host, like https://host:port");
        for verb in mirror.capabilities().iter() {
            check.that(verb).one_of(&["pull", "resolve", "push"]);
        }
    }
}

fn check_plugin(plugin: Plugin<'_>, check: &mut Check) {
    let values = plugin.values();
    let removes = plugin.op() == "remove";
    check.that(plugin.op()).one_of(&["add", "remove"]);
    check.that(plugin.keys()).required();
    check.that(values).when(removes).unset("with the op remove");
    check
        .that(values)
        .when(!removes)
        .holds(matches!(values.node().json(), Json::Null | Json::Map), "must be an object");
}

fn check_unit(unit: Unit<'_>, paths: &HashSet<&str>, check: &mut Check) {
    check.that(unit.name()).required();
    for drop_in in unit.drop_ins().iter() {
        check.required([drop_in.name(), drop_in.content()]);
    }
    for path in unit.file_paths() {
        check.that(path).must_be("the path of one of the files", |path| paths.contains(path.get()));
    }
}

fn check_file(file: NodeFile<'_>, check: &mut Check) {
    let content = file.content();
    check.that(file.location()).required();
    check.that(file.permissions()).within(0..=u32::MAX.into());
    check.that(file.host_name()).is(DNS_SUBDOMAIN);
    check.exactly_one(content, &["inline", "secretRef", "imageRef"]);
    if let Some(inline) = content.inline().if_set() {
        check.that(inline.encoding()).one_of(&["", "b64"]);
        check.that(inline.data()).required();
    }
    if let Some(secret) = content.secret_ref().if_set() {
        check.required([secret.name(), secret.data_key()]);
    }
    if let Some(image) = content.image_ref().if_set() {
        check.required([image.image(), image.file_path_in_image()]);
    }
}

/// Files share a path only if each is for a host of its own. Gardener compares each with the first at its path alone,
/// so a repeat among the later ones draws only a warning.
fn check_distinct_paths<'a>(files: impl Iterator<Item = NodeFile<'a>>, check: &mut Check) {
    let mut first_by_path: HashMap<&str, NodeFile<'a>> = HashMap::new();
    let mut paths_and_hosts = HashSet::new();
    for file in files.filter(|file| !file.location().is_empty()) {
        let path = file.location();
        let host = file.host_name().opt();
        let is_repeat = !paths_and_hosts.insert((path.get(), host));
        let Some(first) = first_by_path.get(path.get()) else {
            first_by_path.insert(path.get(), file);
            continue;
        };
        let first_host = first.host_name().opt();
        let is_for_another_host = host.is_some() && first_host.is_some() && host != first_host;
        if !is_for_another_host {
            check.deny(path, format_args!("{path} is already used at {}", first.location().path()));
        } else if is_repeat {
            check.warn(path, format_args!("{path} is already used for the host {}", file.host_name()));
        }
    }
}
