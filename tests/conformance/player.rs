//! Turns the steps of a case into requests, and notes what came of each.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};

use crate::case::{Case, CaseFile, Outcome, Step, Verb};
use crate::compare::{self, Alias};
use crate::edits;

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$\{(uid|name|ago):([A-Za-z0-9_.-]+)\}").unwrap());

/// An API server with a webhook behind it, or a stand-in for the two.
pub trait Api {
    /// Reads what is stored under the version, kind, namespace and name of `object`.
    async fn read(&mut self, object: &Value) -> Reply;

    /// Makes the request of the step's verb. `object` is the body of a write, or the object to delete or evict.
    async fn send(&mut self, step: &Step, object: &Value) -> Reply;

    /// What to skip at this step, if anything. `written` is the object that the step acts on, as its last write
    /// left it.
    fn skips(&self, _step: &Step, _written: Option<&Value>) -> Option<Skip> {
        None
    }
}

/// What an `Api` cannot play.
pub enum Skip {
    Step,
    RestOfCase,
}

#[derive(Default)]
pub struct Reply {
    pub outcome: Outcome,
    /// Why the request was not allowed.
    pub message: String,
    pub warns: bool,
    pub object: Value,
}

impl Reply {
    pub fn unplayable(message: String) -> Self {
        Self { outcome: Outcome::Unplayable, message, ..Self::default() }
    }
}

/// What came of one step.
#[derive(Default)]
pub struct Played {
    /// The reply to the step. After a write or a `get`, its object is normalized.
    pub reply: Reply,
    /// How that object differs from the one sent or, for a `get`, from the one last written.
    pub changes: Map<String, Value>,
    /// The reply to each change of a sweep.
    pub variants: Vec<(String, Reply)>,
}

/// Plays a case. The result has one entry for each step, which is `None` if `api` skipped it.
pub async fn play(api: &mut impl Api, file: &CaseFile, case: &Case) -> Vec<Option<Played>> {
    let mut player = Player { api, file, first_sent: HashMap::new(), written: HashMap::new(), aliases: Vec::new() };
    let mut steps = Vec::new();
    for step in &case.steps {
        match player.api.skips(step, player.written.get(&step.action.handle)) {
            Some(Skip::RestOfCase) => break,
            Some(Skip::Step) => steps.push(None),
            None => {
                let unplayable = |why| Played { reply: Reply::unplayable(why), ..Played::default() };
                steps.push(Some(player.step(step).await.unwrap_or_else(unplayable)));
            }
        }
    }
    steps.resize_with(case.steps.len(), || None);
    steps
}

/// The state of one case while it is played. An error of its methods says why a step cannot be played.
struct Player<'p, A> {
    api: &'p mut A,
    file: &'p CaseFile,
    /// By handle, each object as it was first sent.
    first_sent: HashMap<String, Value>,
    /// By handle, each object as its last write left it.
    written: HashMap<String, Value>,
    aliases: Vec<Alias>,
}

impl<A: Api> Player<'_, A> {
    async fn step(&mut self, step: &Step) -> Result<Played, String> {
        let handle = &step.action.handle;
        match step.action.verb {
            Verb::Create => {
                let object = self.edited(self.manifest(handle)?, step)?;
                Ok(self.write(step, object).await)
            }
            Verb::Update | Verb::Status => {
                let current = self.current(step).await?;
                let object = self.edited(current, step)?;
                Ok(self.write(step, object).await)
            }
            Verb::Delete | Verb::DeleteCollection | Verb::Evict => {
                let target = self.target(step)?;
                Ok(Played { reply: self.api.send(step, &target).await, ..Played::default() })
            }
            Verb::Get => {
                let target = self.target(step)?;
                let reply = self.api.read(&target).await;
                Ok(self.compared(step, &self.written[handle], reply))
            }
            Verb::SweepCreate => {
                let base = self.edited(self.manifest(handle)?, step)?;
                Ok(self.sweep(step, &base, variants(step, &base)).await)
            }
            Verb::SweepUpdate => {
                let base = self.current(step).await?;
                Ok(self.sweep(step, &base, variants(step, &self.first_sent[handle])).await)
            }
        }
    }

    fn manifest(&self, handle: &str) -> Result<Value, String> {
        self.file.objects.get(handle).cloned().ok_or_else(|| format!("`objects` has no {handle}"))
    }

    fn last_written(&self, handle: &str) -> Result<&Value, String> {
        self.written.get(handle).ok_or_else(|| format!("no earlier step stored {handle}"))
    }

    /// The object that the step acts on, with the API version that the step asks for.
    fn target(&self, step: &Step) -> Result<Value, String> {
        let mut target = self.last_written(&step.action.handle)?.clone();
        if let Some(version) = &step.version {
            let group = target["apiVersion"].as_str().unwrap().split('/').next().unwrap();
            target["apiVersion"] = format!("{group}/{version}").into();
        }
        Ok(target)
    }

    async fn current(&mut self, step: &Step) -> Result<Value, String> {
        let target = self.target(step)?;
        let reply = self.api.read(&target).await;
        if reply.outcome != Outcome::Allowed {
            return Err(format!("{} cannot be read: {}", step.action.handle, reply.message));
        }
        Ok(reply.object)
    }

    fn edited(&self, mut object: Value, step: &Step) -> Result<Value, String> {
        if let Some(name) = &step.name {
            object["metadata"]["name"] = name.as_str().into();
        }
        if step.reapply {
            object["spec"] = self.first_sent[&step.action.handle]["spec"].clone();
        }
        if let Some(patch) = &step.with {
            json_patch::merge(&mut object, patch);
        }
        for (pointer, value) in &step.set {
            edits::assign(&mut object, pointer, value.clone()).ok_or_else(|| format!("{pointer} leads nowhere"))?;
        }
        let mut text = object.to_string();
        while let Some(found) = PLACEHOLDER.captures(&text) {
            let (placeholder, [field, argument]) = found.extract();
            text = text.replace(placeholder, &self.resolve(field, argument)?);
        }
        Ok(serde_json::from_str(&text).unwrap())
    }

    /// The value of `${field:argument}`.
    fn resolve(&self, field: &str, argument: &str) -> Result<String, String> {
        if field == "ago" {
            let seconds = argument.parse().map_err(|_| format!("{argument} is not a number of seconds"))?;
            return Ok(format!("{:.0}", jiff::Timestamp::now() - jiff::SignedDuration::from_secs(seconds)));
        }
        Ok(self.last_written(argument)?["metadata"][field].as_str().unwrap().to_owned())
    }

    async fn write(&mut self, step: &Step, object: Value) -> Played {
        let reply = self.api.send(step, &object).await;
        if reply.outcome == Outcome::Allowed {
            let handle = step.name.as_ref().unwrap_or(&step.action.handle);
            if object["metadata"]["name"].as_str().is_none_or(str::is_empty) {
                let generated = reply.object["metadata"]["name"].as_str().unwrap();
                self.aliases.push(Alias { generated: generated.into(), placeholder: format!("<name:{handle}>") });
            }
            if !step.is_dry_run() {
                self.first_sent.entry(handle.clone()).or_insert_with(|| object.clone());
                self.written.insert(handle.clone(), reply.object.clone());
            }
        }
        self.compared(step, &object, reply)
    }

    fn compared(&self, step: &Step, before: &Value, mut reply: Reply) -> Played {
        if reply.outcome != Outcome::Allowed {
            return Played { reply, ..Played::default() };
        }
        let keeps_status = step.action.verb == Verb::Get;
        let before = compare::normalize(before, &self.aliases, keeps_status);
        reply.object = compare::normalize(&reply.object, &self.aliases, keeps_status);
        Played { changes: compare::changes(&before, &reply.object, ""), reply, variants: Vec::new() }
    }

    async fn sweep(&mut self, step: &Step, base: &Value, variants: Vec<String>) -> Played {
        let mut played = Played { reply: self.api.send(step, base).await, ..Played::default() };
        for variant in variants {
            let reply = match edits::vary(base, &variant) {
                Some(varied) => self.api.send(step, &varied).await,
                None => Reply::unplayable("the variant is malformed, or its pointer leads nowhere".into()),
            };
            played.variants.push((variant, reply));
        }
        played
    }
}

/// The changes that a sweep lists. If it lists none yet, they are made from the fields of `written_by_user`.
fn variants(step: &Step, written_by_user: &Value) -> Vec<String> {
    if !step.variants.is_empty() {
        return step.variants.values().flatten().cloned().collect();
    }
    let is_excepted = |variant: &str| {
        let pointer = variant.split(' ').nth(1).unwrap();
        step.except.iter().any(|prefix| pointer.starts_with(prefix))
    };
    let roots = step.under.clone().unwrap_or_else(|| vec!["/spec".into()]);
    let under = |root: &String| edits::variants(written_by_user.pointer(root).unwrap_or(&Value::Null), root);
    roots.iter().flat_map(under).filter(|variant| !is_excepted(variant)).collect()
}
