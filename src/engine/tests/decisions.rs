//! What the engine does with rules, whatever they are for.

use futures_util::FutureExt;
use serde_json::{Value, json};

use crate::admission::meta::Object;
use crate::admission::{Decision, Request, Severity, Verdict};
use crate::cluster::Snapshot;
use crate::config::Config;
use crate::engine::Policy;
use crate::engine::rehearsal::Rehearsal;
use crate::rules::resources::CONFIG_MAP;
use crate::rules::{Action, Examples, Gates, Mode, Rule, Target};
use crate::testing::{World, document};

const BASE: Rule = Rule {
    targets: &[Target::creates(CONFIG_MAP)],
    ..Rule::new("kruise/test", Examples { bad: "", good: "", old: None })
};
const LABELS: Rule = Rule {
    action: Action::Mutate(|cx, edits, _| {
        edits.fill(cx.object::<Object<'_>>()?.metadata().labels().entry("a/b"), "first");
        Ok(())
    }),
    ..BASE
};
const COPIES_THE_LABEL: Rule = Rule {
    action: Action::Mutate(|cx, edits, _| {
        let metadata = cx.object::<Object<'_>>()?.metadata();
        edits.set(metadata.annotations().entry("copy"), metadata.label("a/b").unwrap_or("none"));
        Ok(())
    }),
    ..BASE
};
const PANICS_ON_BAD: Rule = Rule {
    action: Action::Validate(|cx, _| if cx.request.object_name() == "bad" { panic!("on purpose") } else { Ok(()) }),
    ..BASE
};

fn play(rules: &'static [Rule], request: &mut Request) -> Decision {
    let policy = Policy::of_rules(rules.iter(), Config::default(), Gates::default(), None);
    Rehearsal::new(&policy, &Snapshot::new(&[], "", true)).play(request).now_or_never().unwrap()
}

fn config_map(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "namespace": "shop"}, "future": [1]})
}

fn create(rules: &'static [Rule], name: &str) -> Decision {
    play(rules, &mut Request::for_change(Some(document(&config_map(name))), None))
}

fn patched(rules: &'static [Rule]) -> Value {
    let mut object = config_map("any");
    let patch = create(rules, "any").patch.to_json();
    json_patch::patch(&mut object, &serde_json::from_slice::<json_patch::Patch>(&patch).unwrap()).unwrap();
    json!([object["metadata"]["labels"]["a/b"], object["metadata"]["annotations"]["copy"], object["future"]])
}

#[test]
fn a_mutator_reads_the_edits_of_those_before_it_unless_they_only_report() {
    assert_eq!(patched(&[LABELS, COPIES_THE_LABEL]), json!(["first", "first", [1]]));
    assert_eq!(patched(&[Rule { mode: Mode::Warn, ..LABELS }, COPIES_THE_LABEL]), json!([null, "none", [1]]));
}

#[test]
fn an_audited_mutator_names_the_fields_that_it_would_change_and_no_value() {
    const AUDITED: &[Rule] = &[Rule { mode: Mode::Audit, ..LABELS }];
    let decision = create(AUDITED, "any");
    let audited: Vec<String> = decision.with(Severity::Audited).map(ToString::to_string).collect();
    assert_eq!(audited, ["metadata.labels[a/b]: would be added in enforce mode [kruise/test]"]);
    assert!(decision.patch.is_empty());
}

#[test]
fn an_audited_mutator_whose_edits_come_to_nothing_is_silent() {
    const WRITES_BACK: &[Rule] = &[Rule {
        mode: Mode::Audit,
        action: Action::Mutate(|cx, edits, _| {
            let metadata = cx.object::<Object<'_>>()?.metadata();
            edits.set(metadata.name(), "other");
            edits.set(metadata.name(), metadata.name().get());
            edits.set(metadata.creation_timestamp(), Value::Null);
            Ok(())
        }),
        ..BASE
    }];
    assert!(create(WRITES_BACK, "any").findings.is_empty());
}

#[test]
fn a_panic_denies_that_request_and_no_other() {
    let errors =
        |name| Vec::from_iter(create(&[PANICS_ON_BAD], name).with(Severity::Error).map(|error| error.problem.clone()));
    assert_eq!(errors("bad"), ["could not be checked: the rule crashed, which is a fault in wicket"]);
    assert!(errors("good").is_empty());
    // Another try would crash too, so none is advised.
    assert_eq!(create(&[PANICS_ON_BAD], "bad").findings[0].remedy, None);
}

#[test]
fn a_denied_delete_sets_off_no_lookup() {
    let labels = json!({"policy.kruise.io/delete-protection": "Always"});
    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop", "labels": labels}});
    let decision = World::new("", &[]).delete(&namespace).decision;
    assert!(!decision.is_allowed());
    let looks_up = |verdict: &Verdict| crate::rules::find(verdict.rule).unwrap().looks_up();
    assert!(!decision.verdicts.iter().any(looks_up), "{:?}", decision.verdicts);
}

#[test]
fn the_documented_configuration_is_read_however_it_is_saved() {
    let documented =
        include_str!("../../../docs/configuration.md").split("```").nth(1).unwrap().trim_start_matches("yaml");
    let saved = format!("\u{feff}{}{documented}", "# a comment\n".repeat(100)).replace('\n', "\r\n");
    let config = Config::parse(saved.as_bytes()).unwrap();
    let modes = ["protection/label-removal", "protection/void-label", "kruise/pod-template", "gardener/seed-spec"]
        .map(|id| config.mode_of(crate::rules::find(id).unwrap()));
    assert_eq!(modes, [Mode::Enforce, Mode::Warn, Mode::Audit, Mode::Off]);
}
