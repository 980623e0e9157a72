//! Files as people save them.

use serde_json::{Value, json};

use crate::{BAD_CLONE_SET, GOOD_CLONE_SET, wicket, workload};

/// The two findings of `BAD_CLONE_SET`, at these lines.
fn bad_at(lines: [usize; 2]) -> [String; 2] {
    lines.map(|line| format!("web error kruise/scatter-strategy {line}"))
}

#[test]
fn encodings_and_line_ends_change_nothing() {
    let crlf = BAD_CLONE_SET.replace('\n', "\r\n");
    let utf16 = |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{crlf}").encode_utf16().flat_map(bytes).collect();
    let saved: [Vec<u8>; 6] = [
        BAD_CLONE_SET.into(),
        BAD_CLONE_SET.trim_end().into(),
        crlf.clone().into(),
        format!("\u{feff}{BAD_CLONE_SET}").into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ];
    for bytes in saved {
        assert_eq!(wicket("check - -o json", &[("-", bytes)]).findings(), bad_at([10, 9]));
    }
}

#[test]
fn lines_count_from_the_start_of_the_file() {
    let file =
        format!("%YAML 1.1\n---\n# Source: chart/templates/nothing.yaml\n---\n\n--- # café\n{BAD_CLONE_SET}...\n---\n");
    assert_eq!(wicket("check a.yaml -o json", &[("a.yaml", file)]).findings(), bad_at([16, 15]));
    let list = format!("apiVersion: v1\nkind: List\nitems:\n- {}", BAD_CLONE_SET.replace('\n', "\n  "));
    assert_eq!(wicket("check a.yaml -o json", &[("a.yaml", list)]).findings(), bad_at([13, 12]));
    let object: Value = serde_saphyr::from_str(BAD_CLONE_SET).unwrap();
    let stream =
        format!("{}\n{object}\n", json!({"apiVersion": "example.com/v1", "kind": "Note", "text": "\u{1f600}"}));
    assert_eq!(wicket("check a.json -o json", &[("a.json", stream)]).findings(), bad_at([2, 2]));
}

#[test]
fn yaml_is_read_as_kubectl_reads_it() {
    let file = "\
apiVersion: apps.kruise.io/v1alpha1
kind: CloneSet
metadata: {name: web, labels: &labels {app: web}}
spec:
  replicas: -1
  replicas: 1
  selector: {matchLabels: *labels}
  template:
    metadata: {labels: *labels}
    spec:
      hostIPC: yes
      volumes: [{name: keys, secret: {secretName: keys, defaultMode: 0644}}]
      initContainers:
        - &base
          name: setup
          image: web:1
          imagePullPolicy: Sometimes
      containers:
        - {<<: *base, name: web}
";
    let findings = wicket("check a.yaml -o json", &[("a.yaml", file)]).findings();
    assert_eq!(
        findings,
        ["web error kruise/pod-template 17", "web error kruise/pod-template 17", "web warning files/repeated-key 6"]
    );
}

#[test]
fn what_cannot_be_read_is_named_and_the_rest_is_still_checked() {
    let bomb = (1..10).fold("a0: &a0 [x, x]\n".to_owned(), |text, n| {
        format!("{text}a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9))
    });
    let files: [(&str, Vec<u8>); 10] = [
        ("m/.git/config.yaml", "{{{".into()),
        ("m/bomb.yaml", bomb.into()),
        ("m/broken.yaml", format!("---\nkind: Pod\n  name: x\n---\n{BAD_CLONE_SET}").into()),
        ("m/deep.json", "[".repeat(100_000).into()),
        ("m/kindless.yml", "apiVersion: v1\nmetadata: {name: a}".into()),
        ("m/latin1.yaml", b"# caf\xe9".into()),
        ("m/notes.txt", "{{{".into()),
        ("m/template.yaml", "apiVersion: v1\nkind: Pod\nmetadata:\n  name: {{ .Release.Name }}\n".into()),
        ("m/values.yaml", "replicas: 3".into()),
        ("m/z/good.YAML", GOOD_CLONE_SET.replace("name: web}", "name: good}").into()),
    ];
    let ran = wicket("check m absent.yaml -o json", &files);
    assert_eq!(
        (ran.code, ran.findings(), ran.json()["results"][1]["name"].take()),
        (2, bad_at([14, 13]).into(), json!("good"))
    );
    insta::assert_snapshot!(ran.stderr);
    assert_eq!(wicket("check m/values.yaml", &files).code, 2);
    assert_eq!(
        wicket("check m/values.yaml --skip-non-manifests", &files).stdout,
        "0 objects checked, 1 skipped: 0 denied, 0 warnings\n"
    );
}

#[test]
fn a_captured_review_is_judged_as_it_was_sent() {
    let namespace = json!({
        "apiVersion": "v1", "kind": "Namespace",
        "metadata": {"name": "shop", "labels": {"policy.kruise.io/delete-protection": "Always"}},
    });
    let request = json!({
        "uid": "1", "operation": "DELETE", "kind": {"version": "v1", "kind": "Namespace"}, "oldObject": namespace,
    });
    let review =
        format!("{:#}", json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}));
    assert_eq!(wicket("check r.json -o json", &[("r.json", review)]).findings()[0], "shop error protection/always 11");
}

#[test]
fn joined_files_keep_their_lines() {
    let joined = format!("{}---\n\u{feff}{BAD_CLONE_SET}", GOOD_CLONE_SET.replace("name: web}", "name: good}"));
    assert_eq!(wicket("check - -o json", &[("-", joined)]).findings(), bad_at([24, 23]));
    let object: Value = serde_saphyr::from_str(BAD_CLONE_SET).unwrap();
    let ran = wicket("check - -o json", &[("-", format!("{object}\n{{\"a\": 1,\n\"b\": \"c\" \"d\"}}"))]);
    assert_eq!((ran.findings(), ran.json()["errors"][0]["line"].take()), (bad_at([1, 1]).into(), json!(3)));
}

#[test]
fn a_file_is_read_once_however_often_it_is_named() {
    assert_eq!(
        wicket("check m/a.yaml m ./m/a.yaml -o json", &[("m/a.yaml", BAD_CLONE_SET)]).findings(),
        bad_at([10, 9])
    );
}

#[test]
fn nothing_to_check_is_no_pass() {
    let files = [("m/values.yaml", "replicas: 3"), ("empty.yaml", "# Nothing yet.\n"), ("old/a.yaml", GOOD_CLONE_SET)];
    let codes = ["-", "m", "- --skip-non-manifests", "empty.yaml", "m --old old", "old --old m"];
    assert_eq!(codes.map(|arguments| wicket(&format!("check {arguments}"), &files).code), [2, 2, 0, 0, 0, 0]);
    let miscased = wicket("check -", &[("-", BAD_CLONE_SET.replace("CloneSet", "Cloneset"))]);
    assert!(miscased.code == 2 && miscased.stdout.contains("did you mean CloneSet?"), "{}", miscased.stdout);
}

#[test]
fn only_an_action_outside_text_marks_a_template() {
    let errors = |text: &str| wicket("check - -o json", &[("-", text)]).stderr;
    let template = errors("{{- if .Values.on }}\nkind: Pod\n---\nlabels:\n  {{- include \"labels\" . }}\n");
    assert!(template.lines().count() == 1 && template.contains("-:1: this is a Helm template"), "{template}");
    let alert = errors("summary: |\n  {{ $labels.pod }} is down\nfor: a: b\n");
    assert!(alert.contains("-:3: not valid YAML"), "{alert}");
}

#[test]
fn any_number_of_comments_may_stand_anywhere() {
    let file =
        BAD_CLONE_SET.replacen("      - {", &format!("      -\n{}        {{", "# - {key: rack}\n".repeat(199)), 1);
    assert_eq!(wicket("check - -o json", &[("-", file)]).findings(), bad_at([210, 209]));
}

#[test]
fn a_no_break_space_is_named_as_the_cause() {
    for (plain, pasted) in [
        ("\n  selector:", "\n\u{a0}\u{a0}selector:"),
        ("\n    spec:", "\n  \u{a0} spec:"),
        ("kind: ", "kind:\u{a0}"),
        ("name: web", "name: web\u{a0}"),
    ] {
        let ran = wicket("check - --strict", &[("-", workload("CloneSet", "web").replace(plain, pasted))]);
        assert!(ran.code != 0 && ran.stdout.contains("no-break space"), "{}", ran.stdout);
    }
}
