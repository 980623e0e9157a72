//! Where kube's interpreter is known to answer otherwise than the API server's.
//!
//! A rule that fails there may pass in the cluster, so it is skipped. Each entry errs towards skipping.

use kube::core::cel::cel::Value;

use crate::formats::matches_pattern;

struct Deviation {
    /// What it is about, as the end of a sentence.
    topic: &'static str,
    /// Whether a rule with this source can meet it.
    in_rule: fn(&str) -> bool,
    /// Whether a string in the object can set it off, or `None` if any value can.
    in_text: Option<fn(&str) -> bool>,
}

/// Where kube's interpreter differs from the API server's. In the comments below, "it" is kube's interpreter.
const DEVIATIONS: &[Deviation] = &[
    // It normalises a URL, which drops a default port, adds a path and lowers the host's case.
    Deviation {
        topic: "the parts of a URL",
        in_rule: |source| matches_pattern!(r"\.get(Port|Host|Hostname|EscapedPath)\(", source),
        in_text: None,
    },
    // Its classes, such as `\w`, go beyond ASCII.
    Deviation {
        topic: "a pattern on text that is not ASCII",
        in_rule: |source| matches_pattern!(r"\b(matches|find|findAll)\(", source),
        in_text: Some(|text| !text.is_ascii()),
    },
    // It keeps the backslash before the kind of quote that does not delimit the string.
    Deviation { topic: "an escaped quote", in_rule: |source| matches_pattern!(r#"\\["']"#, source), in_text: None },
    Deviation {
        topic: "an empty separator or a negative count",
        in_rule: |source| matches_pattern!(r#"\.split\((''|"")|\.replace\(.*, *-[0-9]"#, source),
        in_text: None,
    },
    // It writes durations and timestamps otherwise, and reads a time in its own zone instead of UTC or the one that is
    // asked for.
    Deviation {
        topic: "the text or the parts of a time",
        in_rule: |source| {
            matches_pattern!(r"string\((duration|timestamp)\(|\.get(Hours|Minutes|Da|Month|FullYear)", source)
        },
        in_text: None,
    },
    Deviation {
        topic: "this format",
        in_rule: |source| matches_pattern!(r"format\.(uri|uuid|byte)\(", source),
        in_text: None,
    },
    // It limits each label of a subdomain to 63 characters.
    Deviation {
        topic: "a long subdomain",
        in_rule: |source| source.contains("dns1123Subdomain"),
        in_text: Some(|text| text.len() > 63),
    },
    Deviation {
        topic: "a version with build metadata",
        in_rule: |source| source.contains("semver("),
        in_text: Some(|text| text.contains('+')),
    },
];

/// The topic of a deviation that the rule `source` may meet on `values`.
pub fn met_by(source: &str, values: &[&Value]) -> Option<&'static str> {
    let is_set_off =
        |deviation: &&Deviation| deviation.in_text.is_none_or(|test| values.iter().any(|value| has_text(value, test)));
    let mut possible = DEVIATIONS.iter().filter(|deviation| (deviation.in_rule)(source));
    possible.find(is_set_off).map(|deviation| deviation.topic)
}

fn has_text(value: &Value, test: fn(&str) -> bool) -> bool {
    match value {
        Value::String(text) => test(text),
        Value::List(items) => items.iter().any(|item| has_text(item, test)),
        Value::Map(members) => members.map.iter().any(|(key, member)| test(&key.to_string()) || has_text(member, test)),
        _ => false,
    }
}
