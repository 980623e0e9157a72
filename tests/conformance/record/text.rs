//! A case file as text, so that a recording changes only the lines of the cases whose results changed.

use std::path::Path;

use serde::{Serialize, Serializer};
use serde_json::Value;
use serde_saphyr::{FlowMap, FlowSeq};

use crate::case::parse_yaml;

/// A map or list whose JSON is shorter than this goes on one line.
const ONE_LINE: usize = 90;

pub struct CaseFileText {
    /// Everything before the first case.
    head: String,
    cases: Vec<CaseText>,
}

/// The lines of one case, and what they say.
struct CaseText {
    lines: String,
    value: Value,
}

impl CaseFileText {
    pub fn read(path: &Path) -> Self {
        Self::parse(&std::fs::read_to_string(path).unwrap()).unwrap_or_else(|why| panic!("{}: {why}", path.display()))
    }

    fn parse(text: &str) -> Result<Self, &'static str> {
        let mut parts = vec![String::new()];
        for line in text.split_inclusive('\n') {
            if line.starts_with("- ") {
                parts.push(String::new());
            }
            parts.last_mut().unwrap().push_str(line);
        }
        let head = parts.remove(0);
        let whole = parse_yaml(text).unwrap();
        let values = whole["cases"].as_array().unwrap();
        let is_cases_last = whole.as_object().unwrap().keys().next_back().unwrap() == "cases";
        if parts.len() != values.len() || !is_cases_last {
            return Err("`cases` must be the last key, and each case must start with `- ` at the start of a line");
        }
        let cases = parts.into_iter().zip(values).map(|(lines, value)| CaseText { lines, value: value.clone() });
        Ok(Self { head, cases: cases.collect() })
    }

    fn position(&self, name: &str) -> usize {
        let named = Vec::from_iter((0..self.cases.len()).filter(|at| self.cases[*at].value["name"] == name));
        assert_eq!(named.len(), 1, "each case of a file needs a name of its own: {name}");
        named[0]
    }

    pub fn case(&self, name: &str) -> Value {
        self.cases[self.position(name)].value.clone()
    }

    pub fn replace(&mut self, name: &str, case: &Value) {
        let lines = serde_saphyr::to_string(&[Compact(case)]).unwrap();
        assert_eq!(&parse_yaml(&lines).unwrap()[0], case, "the case would not read back from:\n{lines}");
        let at = self.position(name);
        self.cases[at] = CaseText { lines, value: case.clone() };
    }

    fn text(&self) -> String {
        self.head.clone() + &String::from_iter(self.cases.iter().map(|case| case.lines.as_str()))
    }

    pub fn write(&self, path: &Path) {
        std::fs::write(path, self.text()).unwrap();
    }
}

/// A value whose short maps and lists are written on one line.
struct Compact<'v>(&'v Value);

impl Serialize for Compact<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let is_short = self.0.to_string().len() < ONE_LINE;
        match self.0 {
            Value::Object(members) if is_short => FlowMap(members).serialize(serializer),
            Value::Object(members) => serializer.collect_map(members.iter().map(|(key, value)| (key, Compact(value)))),
            Value::Array(items) if is_short => FlowSeq(items).serialize(serializer),
            Value::Array(items) => serializer.collect_seq(items.iter().map(Compact)),
            scalar => scalar.serialize(serializer),
        }
    }
}

#[test]
fn replacing_a_case_keeps_the_text_of_the_others() {
    let before = "# A comment.\nobjects: {}\ncases:\n- name: first   # Another.\n  steps: []\n";
    let after = "- {name: third,   steps: []}\n";
    let mut file = CaseFileText::parse(&format!("{before}- name: second\n  steps: []\n{after}")).unwrap();
    let texts_that_look_typed = ["129e6", "08", "0755", "on", "null", "1.0", "a: b", "x, y", "two\nlines", ""];
    let second = serde_json::json!({"name": "second", "steps": [{"set": {"/spec/args": texts_that_look_typed}}]});
    file.replace("second", &second);

    let text = file.text();
    assert!(text.starts_with(before) && text.ends_with(after), "{text}");
    assert_eq!(parse_yaml(&text).unwrap()["cases"][1], second);
}
