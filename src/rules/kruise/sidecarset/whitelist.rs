//! The administrator's list of the pod annotations that SidecarSets may write.

use std::fmt;

use super::selectors::compile_leniently;
use super::types::SidecarSet;
use super::{CUSTOM_VERSION_LABEL, WRITES, WrittenPattern};
use crate::admission::Check;
use crate::admission::meta::LabelSelector;
use crate::document::{Document, Map, Shape, Text, View, views};
use crate::formats::re2::Pattern;
use crate::formats::selector::{Labels, Selector};
use crate::formats::text::{listed, quoted};
use crate::rules::kruise::configuration::{self, Setting};
use crate::rules::{Action, Context, Difference, Done, Gate, Rule, rule};

pub const RULE: Rule = Rule {
    summary: "A SidecarSet patches only the pod annotations that the whitelist allows",
    why: "Annotations steer other controllers, so a cluster's administrator lists the keys that SidecarSets may write: \
          in the key `SidecarSet_PatchPodMetadata_WhiteList` of the ConfigMap `kruise-configuration`, in Kruise's \
          namespace. Each of its rules selects SidecarSets by their labels, and gives Go regular expressions that may \
          match anywhere in a key. If no pattern applies, nothing may be patched or, with the gate \
          `SidecarSetPatchPodMetadataDefaultsAllowed`, anything.",
    targets: WRITES,
    needs: &[configuration::NEED],
    action: Action::Validate(check_patched_keys),
    ..rule!("kruise/metadata-whitelist")
};

const MAX_PATTERNS: usize = 2000;
/// The limit on the size of all patterns together, measured as the size of one pattern is.
const MAX_TOTAL_SIZE: usize = 200_000;
/// The longest annotation key: a prefix, a slash and a name.
const MAX_KEY_LENGTH: usize = 253 + 1 + 63;
const PATTERNS_SHOWN: usize = 5;

views! {
    pub struct WhitelistJson { rules: [RuleJson] }
    pub struct RuleJson { selector: LabelSelector = pointer, allowed_annotation_key_exprs: [Text] }
}

/// The whitelist, with its selectors and patterns compiled.
pub struct MetadataWhitelist {
    rules: Vec<WhitelistRule>,
}

struct WhitelistRule {
    /// The SidecarSets that the rule applies to, by their labels.
    selector: Selector,
    /// The patterns of the keys that it allows. A bad pattern spoils only the rule that has it.
    patterns: Result<Vec<WrittenPattern>, String>,
}

impl Setting for MetadataWhitelist {
    const KEY: &'static str = "SidecarSet_PatchPodMetadata_WhiteList";
    const SHAPE: &'static Shape = WhitelistJson::SHAPE;

    fn compile(json: &Document) -> Result<Self, String> {
        let json: WhitelistJson<'_> = json.view();
        within_limits(json)?;
        let compile_pattern = |text: Text<'_>| match Pattern::new(text.get()) {
            Ok(pattern) => Ok(WrittenPattern { text: text.get().to_owned(), pattern }),
            Err(fault) => Err(format!("in {}, {fault}", text.path())),
        };
        let mut rules = Vec::new();
        for rule in json.rules() {
            let selector = compile_leniently(rule.selector())?;
            let patterns = rule.allowed_annotation_key_exprs().iter().map(compile_pattern).collect();
            rules.push(WhitelistRule { selector, patterns });
        }
        Ok(Self { rules })
    }
}

impl MetadataWhitelist {
    /// The patterns of every rule that selects a SidecarSet with `labels`, or what is wrong with one of them.
    fn allowed_for(&self, labels: &impl Labels) -> Result<Vec<&WrittenPattern>, &String> {
        let mut allowed = Vec::new();
        for rule in self.rules.iter().filter(|rule| rule.selector.matches(labels)) {
            allowed.extend(rule.patterns.as_ref()?);
        }
        Ok(allowed)
    }
}

/// Refuses a whitelist that would cost too much to compile. A bad pattern adds nothing to the size.
pub fn within_limits(json: WhitelistJson<'_>) -> Result<(), String> {
    let patterns = || json.rules().iter().flat_map(|rule| rule.allowed_annotation_key_exprs().texts());
    if patterns().count() > MAX_PATTERNS {
        Err(format!("it has more than wicket's limit of {MAX_PATTERNS} patterns"))
    } else if patterns().filter_map(|text| Pattern::check(text).ok()).sum::<usize>() > MAX_TOTAL_SIZE {
        Err(format!("its patterns expand past wicket's limit of {MAX_TOTAL_SIZE} characters"))
    } else {
        Ok(())
    }
}

/// A SidecarSet's labels as they will be stored: a release that converts it from `v1alpha1` moves one of them into
/// the spec.
struct StoredLabels<'a> {
    labels: Map<'a, Text<'a>>,
    is_converted: bool,
}

impl Labels for StoredLabels<'_> {
    fn label(&self, key: &str) -> Option<&str> {
        if self.is_converted && key == CUSTOM_VERSION_LABEL { None } else { self.labels.get(key) }
    }
}

fn check_patched_keys(cx: &Context<'_>, check: &mut Check) -> Done {
    let set: SidecarSet<'_> = cx.object()?;
    let Some(patches) = set.spec().patch_pod_metadata().if_set() else { return Ok(()) };
    let is_converted = set.is_v1alpha1() && cx.has(Difference::BetaVersions);
    let labels = StoredLabels { labels: set.metadata().labels(), is_converted };
    let whitelist = configuration::setting::<MetadataWhitelist>(cx)?;
    let setting = MetadataWhitelist::KEY;
    let namespace = &cx.settings.kruise_namespace;
    let name = configuration::NAME;
    let place = format_args!("key {setting} of ConfigMap {namespace}/{name}");
    let allows_by_default = cx.gate(Gate::SidecarSetPatchPodMetadataDefaultsAllowed);
    let Some(whitelist) = whitelist.as_deref() else {
        if !allows_by_default {
            check.deny(patches, "is not allowed without a whitelist").remedy(format_args!("write one in {place}"));
        }
        return Ok(());
    };
    match whitelist.as_ref().and_then(|whitelist| whitelist.allowed_for(&labels)) {
        Err(fault) => {
            let problem = format_args!("cannot be checked, as the whitelist is broken: {fault}");
            check.deny(patches, problem).remedy(format_args!("repair {place}"));
        }
        Ok(allowed) if allowed.is_empty() => {
            if !allows_by_default {
                let problem = "is not allowed: no pattern of the whitelist applies to a SidecarSet with these labels";
                check.deny(patches, problem).remedy(format_args!("add a rule to {place}"));
            }
        }
        Ok(allowed) => {
            let problem = format_args!("matches no whitelisted pattern ({})", shown(&allowed));
            for (key, value) in patches.iter().flat_map(|patch| patch.annotations().iter()) {
                if key.len() > MAX_KEY_LENGTH || !allowed.iter().any(|allowed| allowed.pattern.is_match(key)) {
                    check.deny(value, problem).remedy(format_args!("add one to {place}"));
                }
            }
        }
    }
    Ok(())
}

/// The first few patterns, and how many more there are.
fn shown(allowed: &[&WrittenPattern]) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        let first = allowed.iter().take(PATTERNS_SHOWN).map(|allowed| quoted(&allowed.text).to_string());
        let unshown = allowed.len().saturating_sub(PATTERNS_SHOWN);
        let more = if unshown > 0 { Some(format!("{unshown} more")) } else { None };
        write!(f, "tried {}", listed(first.chain(more), "and"))
    })
}
