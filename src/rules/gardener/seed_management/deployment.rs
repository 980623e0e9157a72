//! How a gardenlet is deployed, and how it gets its kubeconfig for the garden.

use super::types::{GardenConnection, GardenletConfiguration, GardenletDeployment, GardenletImage, ManagedGardenlet};
use crate::admission::Check;
use crate::document::View;
use crate::formats::names::DNS_SUBDOMAIN;
use crate::rules::metadata::{check_annotations, check_labels};

pub const BY_TOKEN: &str = "BootstrapToken";
pub const NO_BOOTSTRAP: &str = "None";

/// How a gardenlet gets its kubeconfig and its configuration: `bootstrap` and `mergeWithParent`, with their defaults.
#[derive(Clone, Copy)]
pub struct Startup<'a> {
    pub bootstrap: &'a str,
    pub merges_with_parent: bool,
}

impl<'a> Startup<'a> {
    pub const DEFAULT: Self = Self { bootstrap: BY_TOKEN, merges_with_parent: true };

    /// The settings of `gardenlet`. One that is left out is taken from `absent`.
    pub fn of(gardenlet: ManagedGardenlet<'a>, absent: Self) -> Self {
        Self {
            bootstrap: gardenlet.bootstrap().or(absent.bootstrap),
            merges_with_parent: gardenlet.merge_with_parent().opt().unwrap_or(absent.merges_with_parent),
        }
    }
}

pub fn check_deployment(deployment: GardenletDeployment<'_>, check: &mut Check) {
    check.that(deployment.replica_count()).at_least(0);
    check.that(deployment.revision_history_limit()).at_least(0);
    check.that(deployment.service_account_name()).is(DNS_SUBDOMAIN);
    check_labels(deployment.pod_labels(), check);
    check_annotations(deployment.pod_annotations(), check);
    check_image(deployment.image(), check);
}

fn check_image(image: GardenletImage<'_>, check: &mut Check) {
    for part in [image.reference(), image.repository(), image.tag()] {
        check.that(part).when(part.is_set()).holds(!part.is_empty(), "must not be empty");
    }
    for part in [image.repository(), image.tag()] {
        check.that(part).when(image.reference().is_set()).unset("beside ref");
    }
    check.that(image.pull_policy()).one_of(&["Always", "IfNotPresent", "Never"]);
}

/// Checks `gardenClientConnection`. A gardenlet that is bootstrapped is issued its kubeconfig. Any other is given one,
/// or inherits its parent's.
pub fn check_connection(config: GardenletConfiguration<'_>, startup: Startup<'_>, check: &mut Check) {
    if !config.garden_client_connection().is_set() {
        return;
    }
    let connection: GardenConnection<'_> = config.garden_client_connection().cast();
    if startup.bootstrap == NO_BOOTSTRAP {
        check
            .that(connection.kubeconfig())
            .when(!startup.merges_with_parent)
            .advising(&"set it, or set bootstrap")
            .required();
        check.that(connection.bootstrap_kubeconfig()).unset("for a gardenlet that is not bootstrapped");
        check.that(connection.kubeconfig_secret()).unset("for a gardenlet that is not bootstrapped");
    } else {
        check.that(connection.kubeconfig()).unset("for a gardenlet that is bootstrapped");
    }
}
