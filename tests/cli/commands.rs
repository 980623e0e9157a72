//! The smaller commands, and slips on the command line.

use crate::wicket;

const NO_FILES: &[(&str, &str)] = &[];

#[test]
fn rules_are_listed_and_explained() {
    let listed = wicket("rules", NO_FILES).stdout;
    assert!(listed.lines().any(|line| line.starts_with("protection/void-label ") && line.contains(" warn ")));
    insta::assert_snapshot!(wicket("rules kruise/scatter-strategy", NO_FILES).stdout);
    assert!(wicket("completions bash", NO_FILES).stdout.contains("--feature-gates"));
}

#[test]
fn a_slip_exits_with_2_and_names_its_cause() {
    let files = [("config.yaml", "families:\n  kruise:\n    enable: false\n"), ("empty.pem", "")];
    for (arguments, cause) in [
        ("rules kruise/scater-strategy", "did you mean kruise/scatter-strategy?"),
        ("check - --feature-gates PodWebhok=true", "did you mean PodWebhook?"),
        ("check - --old -", "standard input can be read only once"),
        ("check - --state absent.yaml", "absent.yaml: No such file"),
        ("manifests webhooks --config config.yaml", "line 3"),
        ("manifests webhooks --url http://127.0.0.1", "https://"),
        ("manifests webhooks --ca-file empty.pem", "there is no certificate"),
        ("serve --state empty.pem --tls-cert empty.pem --tls-key empty.pem", "there is no X.509 certificate"),
        ("serve --kubeconfig absent", "cannot use the cluster"),
    ] {
        let ran = wicket(arguments, &files);
        assert!(ran.code == 2 && ran.stderr.contains(cause), "{arguments}: {}", ran.stderr);
    }
}

#[test]
fn a_webhook_with_no_enforcing_rule_fails_open() {
    let files = [("warn.yaml", "families: {protection: {mode: warn}, kruise: {mode: audit}, gardener: {mode: off}}")];
    let printed = wicket("manifests webhooks --config warn.yaml", &files).stdout;
    assert!(printed.contains("failurePolicy: Ignore") && !printed.contains("failurePolicy: Fail"), "{printed}");
    assert!(!printed.contains(".gardener.wicket"), "{printed}");
}
