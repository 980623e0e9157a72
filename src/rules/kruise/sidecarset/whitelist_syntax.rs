//! Catches a broken metadata whitelist as it is written.

use super::check_pattern;
use super::whitelist::{MetadataWhitelist, WhitelistJson, within_limits};
use crate::admission::{Check, Severity};
use crate::document::{Document, Text};
use crate::rules::kruise::configuration::{self, ConfigMap, Setting};
use crate::rules::kruise::embedded_json::decode;
use crate::rules::metadata::check_selector;
use crate::rules::resources::CONFIG_MAP;
use crate::rules::{Action, Context, Done, Hook, Namespaces, Rule, Target, rule};

pub const RULE: Rule = Rule {
    summary: "A write of `kruise-configuration` does not break the metadata whitelist",
    why: "Broken JSON, a bad selector or a bad pattern in the whitelist denies other people's SidecarSets, long after \
          the mistake. This tells the person who makes it. A whitelist that was broken already, and that the write \
          leaves as it is, draws a warning.",
    targets: &[Target::writes(CONFIG_MAP).through(&CONFIGURATION)],
    action: Action::Validate(check_configuration),
    ..rule!("kruise/metadata-whitelist-syntax")
};

const CONFIGURATION: Hook = Hook {
    namespaces: Namespaces::Kruise,
    conditions: &[("kruise-configuration", "object.metadata.name == 'kruise-configuration'")],
    ..Hook::named("configuration")
};

fn check_configuration(cx: &Context<'_>, check: &mut Check) -> Done {
    let name = cx.document()?.metadata().name();
    if name != configuration::NAME || cx.namespace() != cx.settings.kruise_namespace {
        return Ok(());
    }
    let Some(field) = cx.object::<ConfigMap<'_>>()?.data().find(MetadataWhitelist::KEY) else { return Ok(()) };
    let is_unchanged =
        cx.old::<ConfigMap<'_>>().is_some_and(|old| old.data().get(MetadataWhitelist::KEY) == Some(field.get()));
    check.only_warn_if(is_unchanged, |check| check_whitelist(field, check));
    Ok(())
}

/// Checks the JSON in `field`. Each finding is reported on `field`, with its path in the JSON before the problem.
fn check_whitelist(field: Text<'_>, check: &mut Check) {
    let json = match decode_within_limits(field.get()) {
        Ok(json) => json,
        Err(fault) => {
            check.deny(field, fault);
            return;
        }
    };
    let json = json.view::<WhitelistJson<'_>>();
    let findings = Check::findings_of(|check| {
        for rule in json.rules() {
            check_selector(rule.selector(), check);
            for pattern in rule.allowed_annotation_key_exprs().iter() {
                check_pattern(pattern, check);
            }
        }
        check.as_warnings(|check| check.known_fields(json, "is not a field of the whitelist, and is ignored"));
    });
    for finding in findings {
        let problem = format_args!("{}: {}", finding.path, finding.problem);
        let added =
            if finding.severity == Severity::Error { check.deny(field, problem) } else { check.warn(field, problem) };
        if let Some(remedy) = &finding.remedy {
            added.remedy(remedy);
        }
    }
}

fn decode_within_limits(text: &str) -> Result<Document, String> {
    let json = decode(text, MetadataWhitelist::SHAPE)?;
    within_limits(json.view())?;
    Ok(json)
}
