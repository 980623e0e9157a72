//! `wicket rules`, and `docs/rules.md`.

use std::collections::BTreeSet;
use std::fmt::Write;

use clap::Args;

use super::{Exit, print};
use crate::admission::Operation;
use crate::formats::text::listed;
use crate::rules::{self, Phase, Rule};

#[derive(Args)]
pub struct RulesCommand {
    /// The rule to explain, with a bad and a good example
    id: Option<String>,
    /// Print the reference of all rules, as Markdown
    #[arg(long, conflicts_with = "id")]
    markdown: bool,
}

impl RulesCommand {
    pub fn run(self) -> Exit {
        match self.id {
            Some(id) => print(&explanation(rules::find(&id)?)),
            None if self.markdown => print(&reference()),
            None => print(&list()),
        }
    }
}

fn sorted() -> Vec<&'static Rule> {
    let mut all: Vec<&Rule> = rules::table().collect();
    all.sort_by_key(|rule| (rule.family, rule.id));
    all
}

fn list() -> String {
    let width = rules::table().map(|rule| rule.id.len()).max().unwrap_or_default();
    sorted().iter().map(|rule| format!("{:width$}  {:7}  {}\n", rule.id, rule.mode.to_string(), rule.summary)).collect()
}

/// One line that says when `rule` runs: its kinds, operations, default mode and gates.
fn scope(rule: &Rule) -> String {
    let mut kinds = Vec::new();
    let mut operations = BTreeSet::<Operation>::new();
    for target in rule.targets {
        let kind = match (target.resource.kind, target.subresource) {
            ("*", _) => "any kind".into(),
            (kind, "") => kind.to_owned(),
            (kind, subresource) => format!("{kind} {subresource}"),
        };
        if !kinds.contains(&kind) {
            kinds.push(kind);
        }
        operations.extend(target.operations);
    }
    let verb = if rule.phase() == Phase::Mutate { "Mutates" } else { "Validates" };
    let operations = listed(operations.iter().map(|operation| operation.to_string().to_lowercase()), "and");
    let when = if operations.is_empty() {
        "Runs only in `wicket scan`".into()
    } else {
        format!("{verb} {} on {operations}", listed(kinds, "and"))
    };
    let mut line = format!("{when}. Default mode: `{}`.", rule.mode);
    if !rule.gates.is_empty() {
        _ = write!(line, " Needs the gate {}.", listed(rule.gates.iter().map(|gate| format!("`{gate:?}`")), "and"));
    }
    line
}

fn explanation(rule: &Rule) -> String {
    let mut text = format!("# {}\n\n{}.\n\n{}\n\n{}\n", rule.id, rule.summary, rule.why, scope(rule));
    let is_mutator = rule.phase() == Phase::Mutate;
    if let Some(old) = rule.examples.old {
        text += &example("Before", old);
    }
    text += &example(if is_mutator { "Changed" } else { "Bad" }, rule.examples.bad);
    text += &example(if is_mutator { "Left alone" } else { "Good" }, rule.examples.good);
    text
}

fn example(title: &str, yaml: &str) -> String {
    format!("\n## {title}\n\n```yaml\n{}\n```\n", yaml.trim_end())
}

fn reference() -> String {
    let mut text = String::from(
        "# Rules\n\n<!-- Written by `wicket rules --markdown`. -->\n\n\
         `wicket rules ID` prints one rule with its examples. \
         [Configuration](configuration.md) says how to change a rule's mode.\n",
    );
    for family in sorted().chunk_by(|one, next| one.family == next.family) {
        _ = writeln!(text, "\n## {}", family[0].family);
        for rule in family {
            text += &reference_section(rule);
        }
    }
    text
}

fn reference_section(rule: &Rule) -> String {
    let Rule { id, summary, why, .. } = rule;
    let examples: &[&str] = if rule.examples.old.is_some() { &["old", "bad", "good"] } else { &["bad", "good"] };
    let links = Vec::from_iter(examples.iter().map(|name| format!("[{name}](../examples/{id}/{name}.yaml)")));
    format!("\n### {id}\n\n**{summary}.** {why}\n\n{} Examples: {}.\n", scope(rule), links.join(", "))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_docs_hold_the_reference() {
        crate::testing::assert_generated("docs/rules.md", &super::reference());
    }
}
