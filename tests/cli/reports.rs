//! Each format of the report.

use crate::{BAD_CLONE_SET, GOOD_CLONE_SET, wicket};

const VOID_LABEL: &str = "apiVersion: v1\nkind: Namespace\n\
    metadata:\n  name: shop\n  labels:\n    policy.kruise.io/delete-protection: Allways\n";

#[test]
fn each_format_says_the_same() {
    let files = [
        ("m/a, 100%.yaml", BAD_CLONE_SET),
        ("m/b.yaml", VOID_LABEL),
        ("m/c.yaml", "apiVersion: v1\nkind: Service\nmetadata: {name: web}"),
    ];
    for format in ["text", "json", "sarif", "junit", "github"] {
        let ran = wicket(&format!("check m --output {format}"), &files);
        assert_eq!((ran.code, ran.stderr.as_str()), (1, ""));
        insta::assert_snapshot!(format, ran.stdout.replace(env!("CARGO_PKG_VERSION"), "VERSION"));
    }
}

#[test]
fn only_strict_fails_on_a_warning() {
    let files = [("good.yaml", GOOD_CLONE_SET), ("void.yaml", VOID_LABEL)];
    let codes = ["good.yaml --strict", "void.yaml", "void.yaml --strict"]
        .map(|arguments| wicket(&format!("check {arguments}"), &files).code);
    assert_eq!(codes, [0, 0, 1]);
}

#[test]
fn a_users_text_stays_text() {
    let hostile = BAD_CLONE_SET.replacen("name: web", r#"name: "x\n::error::forged\e[2J<&""#, 1);
    for format in ["text", "github", "junit"] {
        let printed = wicket(&format!("check a.yaml -o {format}"), &[("a.yaml", &hostile)]).stdout;
        assert!(
            printed.contains("forged") && !printed.contains("\n::error::") && !printed.contains('\u{1b}'),
            "{printed}"
        );
        assert!(format != "junit" || !printed.contains("<&"), "{printed}");
    }
}
