//! How messages and the commands in them name an object.

use std::borrow::Borrow;
use std::fmt::{self, Display};

use crate::formats::text::{quoted, shell_word};

/// The names of one object, for a message and for kubectl.
#[derive(Clone, PartialEq, Eq)]
pub struct ObjectAddress {
    /// The name in a message, such as `Deployment "web"`.
    pub title: String,
    namespace: String,
    /// The name in a command, such as `deployment.apps/web`.
    argument: String,
}

impl ObjectAddress {
    /// `kind` is spelt as kubectl takes it, such as `deployment.apps`.
    pub fn new(title: String, kind: &str, namespace: &str, name: &str) -> Self {
        Self { title, namespace: namespace.into(), argument: [kind, name].join("/") }
    }

    /// Adds the namespace to the title, for a message about objects of several namespaces.
    #[must_use]
    pub fn titled_with_namespace(self) -> Self {
        if self.namespace.is_empty() {
            return self;
        }
        Self { title: format!("{} in {}", self.title, quoted(&self.namespace)), ..self }
    }
}

/// `kubectl VERB OBJECTS REST`, once for each run of `objects` that shares a namespace. `rest` is not quoted.
pub fn kubectl(verb: &str, objects: &[impl Borrow<ObjectAddress>], rest: impl Display) -> impl Display {
    fmt::from_fn(move |f| {
        let mut separator = "";
        for run in objects.chunk_by(|one, next| one.borrow().namespace == next.borrow().namespace) {
            write!(f, "{separator}kubectl {verb}")?;
            if let Some(first) = run.first().map(Borrow::borrow).filter(|first| !first.namespace.is_empty()) {
                write!(f, " -n {}", shell_word(&first.namespace))?;
            }
            for object in run {
                write!(f, " {}", shell_word(&object.borrow().argument))?;
            }
            write!(f, " {rest}")?;
            separator = " && ";
        }
        Ok(())
    })
}
