use super::*;

#[test]
fn patterns_match_as_in_go() {
    for (pattern, matched, unmatched) in [
        (r"^\Qa.b\E+$", "a.bb", "a.ba.b"),
        (r"a{01}|b{,2}|c{1,2,3}", "a{01}", "abbc"),
        (r"^[]a-]+$", "]-a", "b"),
        (r"^[\w-.]+$", "a-b.c", "a/b"),
        (r"^[a&&b~~]+$", "a&b~", "c"),
        (r"^(a(?i)b|c)d$", "Cd", "cD"),
        (r"^a(?i)*b$", "aaB", "Ab"),
        (r"^a+(?s)?$", "", "b"),
        (r"(?i)^[^\P{Lu}]\x{212a}$", "ak", "1k"),
        (r"(?i)[[:^lower:]]", "1", "aB"),
        (r"^\055\x2e\0?$", "-.", "055"),
        (r"^\pL{1,253}\p{Pd}\P{^N}$", "log-1", "log_1"),
        (r"\b{2}a\b{start}", "a{start}", "a"),
        (r"(?m)^b$", "a\nb\nc", "abc"),
        (r"é|\p{Greek}|x", "x", "e"),
    ] {
        let compiled = Pattern::new(pattern).unwrap();
        assert!(compiled.is_match(matched) && !compiled.is_match(unmatched), "{pattern}");
    }
}

#[test]
fn a_fault_is_quoted_and_explained() {
    for (pattern, problem) in [
        ("*.example.com", r#""*" has nothing before it to repeat"#),
        ("a|(?i)+", r#""+" has nothing before it to repeat"#),
        ("^(log|(a)", r#""(log|(a)" has no closing )"#),
        ("log)", r#"")" closes no group"#),
        ("a[]", r#""[]" has no closing ]"#),
        (r"[a-\d]", r#""[a-\\d" has an escape that Go does not know"#),
        ("(?i-)", r#""(?i-)" is not a group or a set of the flags i, m, s and U"#),
        ("(?!a)", r#""(?!" starts a lookahead, which Go does not have"#),
        ("(a{40}|b){26}", r#""{26}" makes more than 1000 repetitions"#),
        ("a{99999999999999999999}", r#""{99999999999999999999}" makes more than 1000 repetitions"#),
        (r"\p{Alphabetic}", r#""\\p{Alphabetic}" names no class that Go has"#),
    ] {
        assert_eq!(Pattern::check(pattern).unwrap_err().to_string(), problem);
    }
}

#[test]
fn what_is_within_the_limits_compiles() {
    let nested = |depth| format!("{}a{}", "(a|b".repeat(depth), ")".repeat(depth));
    let wide = |copies| "[02468acegikmoqsuwyACEGIKMOQSUWY]{0,1000}".repeat(copies);
    for (within, past) in [
        (nested(MAX_NESTING), nested(MAX_NESTING + 1)),
        (wide(MAX_SIZE / 1000), wide(MAX_SIZE / 1000 + 1)),
        ("a".repeat(MAX_LENGTH), "a".repeat(MAX_LENGTH + 1)),
    ] {
        assert!(Pattern::new(&within).is_ok());
        assert!(Pattern::check(&past).unwrap_err().to_string().contains("wicket's limit"));
    }
    assert!(Pattern::check(&"(".repeat(MAX_LENGTH)).is_err());
}
