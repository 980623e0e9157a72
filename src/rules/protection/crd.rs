//! What protection reads of a CustomResourceDefinition.

use crate::cluster::{Resource, ResourceName};
use crate::document::views;

views! {
    pub struct Crd { spec: CrdSpec }
    pub struct CrdSpec { group: Text, scope: Text, names: CrdNames, versions: [CrdVersion] }
    pub struct CrdNames { kind: Text, plural: Text }
    pub struct CrdVersion { name: Text, served: Bool, storage: Bool }
}

impl<'a> Crd<'a> {
    pub fn resource_name(&self) -> ResourceName {
        ResourceName::new(self.spec().group().get(), self.spec().names().plural().get())
    }

    /// The kind of its objects, or `None` if it serves no version. The storage version is preferred, since it can be
    /// listed while the conversion webhook is down.
    pub fn resource(&self) -> Option<Resource<'a>> {
        let spec = self.spec();
        let served = spec.versions().iter().filter(|version| version.served().get());
        let version = served.min_by_key(|version| !version.storage().get())?.name().get();
        let names = spec.names();
        let resource = Resource::namespaced(spec.group().get(), version, names.kind().get(), names.plural().get());
        Some(Resource { namespaced: spec.scope() != "Cluster", ..resource })
    }
}
