//! Gardenlet: a gardenlet that upgrades itself from a chart.

use super::check_object;
use super::deployment::{BY_TOKEN, Startup, check_connection, check_deployment};
use super::types::{Gardenlet, OciRepository};
use crate::admission::Check;
use crate::document::View;
use crate::rules::gardener::operation::{BeforeUpdate, RECONCILE, RENEW_KUBECONFIG, check_operation};
use crate::rules::resources::GARDENLET;
use crate::rules::{Action, Context, Done, Hook, Rule, Target, rule};

pub const RULE: Rule = Rule {
    summary: "A Gardenlet is in the namespace `garden`, and says where its chart is",
    why: "The chart is named by `ref`, or by `repository` with a tag or a digest. The deployment's counts, image and \
          labels are valid, and the configuration names no kubeconfig for the garden, since gardenlet is issued one. \
          An unknown field draws a warning.",
    targets: &[Target::writes(GARDENLET).through(&Hook::FILES)],
    action: Action::Validate(check_gardenlet),
    ..rule!("gardener/gardenlet")
};

const OPERATIONS: &[&str] = &["force-redeploy", RECONCILE, RENEW_KUBECONFIG];
/// A Gardenlet has neither `bootstrap` nor `mergeWithParent`. Its gardenlet is always issued a kubeconfig, and has no
/// parent.
const STARTUP: Startup<'static> = Startup { bootstrap: BY_TOKEN, merges_with_parent: false };

fn check_gardenlet(cx: &Context<'_>, check: &mut Check) -> Done {
    let gardenlet = cx.object::<Gardenlet<'_>>()?;
    let spec = gardenlet.spec();
    let stored = cx
        .old::<Gardenlet<'_>>()
        .map(|old| BeforeUpdate { metadata: old.metadata(), has_same_spec: spec.same(old.spec()) });
    check_object(gardenlet, gardenlet.metadata(), check);
    check_operation(gardenlet.metadata(), stored, OPERATIONS, check);
    check_deployment(*spec.deployment(), check);
    check_chart(spec.deployment().helm().oci_repository(), check);
    check_connection(spec.config(), STARTUP, check);
    Ok(())
}

fn check_chart(chart: OciRepository<'_>, check: &mut Check) {
    if chart.reference().is_empty() && chart.repository().is_empty() {
        check.deny(chart, "needs ref or repository");
    } else if chart.reference().is_set() {
        for part in [chart.repository(), chart.tag(), chart.digest()] {
            check.that(part).holds(part.is_empty(), "must not be set beside ref");
        }
    } else {
        check.that(chart).holds(!chart.tag().is_empty() || !chart.digest().is_empty(), "needs tag or digest");
        check
            .that(chart.digest())
            .must_be("a digest that starts with sha256:", |digest| digest.get().starts_with("sha256:"));
    }
}
