//! Sizes a sidecar by the containers that it will serve.

use serde_json::{Map, Value};

use super::WrittenPattern;
use super::expression::{ExpressionError, add, evaluate};
use super::types::ResourcesPolicy;
use crate::document::View;
use crate::formats::quantity::Amount;
use crate::formats::re2::Pattern;
use crate::formats::text::quoted;
use crate::rules::pod_spec::types::Container;

/// A sidecar's `resourcesPolicy`, made ready to apply to pods.
pub struct Sizing {
    /// Where the policy is in its SidecarSet.
    path: String,
    /// The pattern that picks the containers to size by. `None` picks them all.
    names: Option<WrittenPattern>,
    /// How the containers' amounts are combined. It is `None` for a mode that Kruise does not know, under which it
    /// finds no limits and no requests.
    mode: Option<Aggregate>,
    formulas: Vec<Formula>,
}

#[derive(Clone, Copy)]
enum Aggregate {
    Sum,
    Max,
}

/// One of the two maps in a container's `resources`.
#[derive(Clone, Copy, PartialEq)]
enum ResourceSide {
    Limits,
    Requests,
}

impl ResourceSide {
    fn key(self) -> &'static str {
        match self {
            Self::Limits => "limits",
            Self::Requests => "requests",
        }
    }

    /// The container's amount of `resource` on this side, if it gives one.
    fn amount_in(self, container: Container<'_>, resource: &str) -> Option<Amount> {
        let quantities = match self {
            Self::Limits => container.resources().limits(),
            Self::Requests => container.resources().requests(),
        };
        quantities.find(resource).map(|quantity| quantity.get())
    }
}

/// The expression for one limit or one request.
struct Formula {
    side: ResourceSide,
    resource: &'static str,
    expression: String,
}

impl Sizing {
    pub fn new(policy: ResourcesPolicy<'_>) -> Result<Self, String> {
        let regex = policy.target_containers_name_regex();
        let names = match regex.get() {
            "" | ".*" => None,
            text => match Pattern::new(text) {
                Ok(pattern) => Some(WrittenPattern { text: text.to_owned(), pattern }),
                Err(fault) => {
                    return Err(format!("{} is not a usable regular expression: {fault}", regex.path()));
                }
            },
        };
        let mode = match policy.target_containers_mode().get() {
            "sum" => Some(Aggregate::Sum),
            "max" => Some(Aggregate::Max),
            _ => None,
        };
        let limits = policy.resources_expr().limits();
        let requests = policy.resources_expr().requests();
        let mut formulas = Vec::new();
        for (side, resource, expression) in [
            (ResourceSide::Limits, "cpu", limits.cpu()),
            (ResourceSide::Limits, "memory", limits.memory()),
            (ResourceSide::Requests, "cpu", requests.cpu()),
            (ResourceSide::Requests, "memory", requests.memory()),
        ] {
            if expression.is_set() {
                formulas.push(Formula { side, resource, expression: expression.get().into() });
            }
        }
        Ok(Self { path: policy.path().to_string(), names, mode, formulas })
    }

    /// The sidecar's `resources`, in a pod whose own containers are `containers`.
    pub fn resources<'a>(&self, containers: impl Iterator<Item = Container<'a>>) -> Result<Value, String> {
        let is_target = |container: &Container<'a>| {
            self.names.as_ref().is_none_or(|names| names.pattern.is_match(container.name().get()))
        };
        let targets: Vec<Container<'a>> = containers.filter(is_target).collect();
        if targets.is_empty() {
            let pattern = quoted(self.names.as_ref().map_or(".*", |names| &names.text));
            return Err(format!("{} needs a container whose name matches {pattern}, and the pod has none", self.path));
        }
        let mut resources = Value::Object(Map::new());
        for formula in &self.formulas {
            let side = formula.side.key();
            let resource = formula.resource;
            let amount = self
                .amount(formula, &targets)
                .map_err(|fault| format!("for this pod, {}.resourcesExpr.{side}.{resource} {fault}", self.path))?;
            if let Some(amount) = amount {
                resources[side][resource] = amount.to_string().into();
            }
        }
        Ok(resources)
    }

    /// Whether `earlier` has a limit that a formula gave it, and no longer gives `fresh`.
    pub fn has_stale_limit(&self, earlier: Container<'_>, fresh: Container<'_>) -> bool {
        let is_limited = |container: Container<'_>, resource| container.resources().limits().contains_key(resource);
        let mut limits = self.formulas.iter().filter(|formula| formula.side == ResourceSide::Limits);
        limits.any(|limit| is_limited(earlier, limit.resource) && !is_limited(fresh, limit.resource))
    }

    /// What `formula` gives for `targets`. It is `None` for a limit that some target lacks: a sidecar that serves an
    /// unlimited container is unlimited too.
    fn amount(&self, formula: &Formula, targets: &[Container<'_>]) -> Result<Option<Amount>, ExpressionError> {
        let mut amounts = targets.iter().filter_map(|target| formula.side.amount_in(*target, formula.resource));
        let is_limit = formula.side == ResourceSide::Limits;
        if is_limit && (self.mode.is_none() || amounts.clone().count() < targets.len()) {
            return Ok(None);
        }
        let total = match self.mode {
            Some(Aggregate::Sum) => amounts.try_fold(Amount::default(), add)?,
            Some(Aggregate::Max) => {
                amounts.reduce(|most, next| if next > most { next } else { most }).unwrap_or_default()
            }
            None => Amount::default(),
        };
        evaluate(&formula.expression, total).map(Some)
    }
}
