//! What the label does on one object.

use std::fmt::{self, Display};

use super::kinds::{ADMISSION_GROUP, HOLDERS, ROUTES, WORKLOADS};
use super::subject::Subject;
use super::{LABEL, ProtectionOptions};
use crate::document::Text;
use crate::formats::text::shell_word;

/// How strongly an object is protected: while it is in use, or always. The weaker level sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ProtectionLevel {
    Cascading,
    Always,
}

/// What the label does on one object. Only `Protects` gives any protection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Protects(ProtectionLevel),
    /// The label was copied from an owner, and is not meant for this object.
    Inherited,
    /// The value is neither `Always` nor `Cascading`.
    UnknownValue,
    /// The value is `Cascading`, and the kind has neither replicas nor contents.
    NothingToCount,
    /// The API server asks no webhook about the kind.
    NeverAdmitted,
}

impl ProtectionLevel {
    pub const ALL: [Self; 2] = [Self::Always, Self::Cascading];

    pub fn parse(value: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|level| value.eq_ignore_ascii_case(level.name()))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Always => "Always",
            Self::Cascading => "Cascading",
        }
    }
}

impl Display for ProtectionLevel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl<'a> Subject<'a> {
    /// The value of the protection label, if the object has it.
    pub fn label_value(&self) -> Option<&'a str> {
        self.metadata().label(LABEL)
    }

    /// The protection label as a field, for a finding to point at.
    pub fn label(&self) -> Text<'a> {
        self.metadata().labels().entry(LABEL)
    }

    /// Whether its label is a matter for `protection/owned`: it has a controller, and Kruise does not cover its kind.
    pub fn is_owned(&self) -> bool {
        self.metadata().controller().is_some() && ![HOLDERS, WORKLOADS, ROUTES].iter().any(|kinds| self.is_among(kinds))
    }

    /// What the label does on this object, or `None` if it has no label.
    pub fn effect(&self, options: &ProtectionOptions) -> Option<Effect> {
        let level = ProtectionLevel::parse(self.label_value()?);
        let counts_when_owned = options.protects_owned && level == Some(ProtectionLevel::Always);
        if self.is_disposable(options) || (!counts_when_owned && self.is_owned()) {
            return Some(Effect::Inherited);
        }
        if self.group == ADMISSION_GROUP {
            return Some(Effect::NeverAdmitted);
        }
        Some(match level {
            Some(ProtectionLevel::Cascading) if !self.is_among(HOLDERS) && !self.is_among(WORKLOADS) => {
                Effect::NothingToCount
            }
            Some(level) => Effect::Protects(level),
            None => Effect::UnknownValue,
        })
    }

    /// The protection that the label gives. A deletion that has begun cannot be undone, so it is left to finish.
    pub fn level(&self, options: &ProtectionOptions) -> Option<ProtectionLevel> {
        match self.effect(options)? {
            Effect::Protects(level) if !self.metadata().is_being_deleted() => Some(level),
            _ => None,
        }
    }

    /// Whether protection at `level` refuses a delete of this object, which is not a holder.
    pub fn is_kept_at(&self, level: ProtectionLevel) -> bool {
        level == ProtectionLevel::Always || (self.is_among(WORKLOADS) && self.replicas() > 0)
    }

    /// Why the label protects nothing, as a clause that follows the label's path in a message. It is `None` if the
    /// label does protect, or is absent.
    pub fn why_void(&self, options: &ProtectionOptions) -> Option<String> {
        let kind = shell_word(self.kind);
        let why = match (self.effect(options)?, self.metadata().controller()) {
            (Effect::Inherited, Some(owner)) => format!(
                "it counts as inherited from {} {}, which controls this object",
                shell_word(owner.kind().get()),
                owner.name()
            ),
            (Effect::Inherited, None) => format!("kind {kind} inherits it from its Service"),
            (Effect::UnknownValue, _) => format!("{} is neither Always nor Cascading", self.label()),
            (Effect::NothingToCount, _) => format!("Cascading does not apply to kind {kind}"),
            (Effect::NeverAdmitted, _) => format!("no webhook is asked about kind {kind}"),
            (Effect::Protects(_), _) if self.metadata().is_being_deleted() => {
                "the object is already being deleted".into()
            }
            (Effect::Protects(_), _) => return None,
        };
        Some(format!("protects nothing: {why}"))
    }
}
