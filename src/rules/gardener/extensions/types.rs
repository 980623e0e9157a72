//! The specs of the kinds that have no rule of their own, and what all specs share.
//!
//! In the views of extension resources, `always` marks a field that the CRD requires and that may be empty.

use crate::admission::meta::LabelSelector;
use crate::document::views;
use crate::rules::gardener::references::SecretReference;

views! {
    pub struct CommonSpec { type_: Text = always, class: Text = pointer, provider_config: Any = pointer }
    pub struct RegionalSpec: CommonSpec { region: Text, secret_ref: SecretReference }
    pub struct BackupEntrySpec: RegionalSpec { bucket_name: Text, backup_bucket_provider_status: Any = pointer }
    pub struct ControlPlaneSpec: RegionalSpec { infrastructure_provider_status: Any = pointer }
    pub struct InfrastructureSpec: RegionalSpec { ssh_public_key: Text }
    pub struct BastionSpec: CommonSpec { user_data: Text, ingress: [BastionIngress] }
    pub struct BastionIngress { ip_block: IpBlock = always }
    pub struct IpBlock { cidr: Text = always, except: [Text] }
    pub struct ContainerRuntimeSpec: CommonSpec { binary_path: Text, worker_pool: RuntimePool }
    pub struct RuntimePool { name: Text, selector: LabelSelector = always }
}
