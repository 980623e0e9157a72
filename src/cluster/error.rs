//! Why a lookup has no answer.

use std::error::Error;
use std::fmt::Display;

use crate::formats::text::shortened;

/// How many characters of the API server's message an error keeps.
const LONGEST_MESSAGE: usize = 300;
/// The code that kube gives an error whose body is JSON but no `Status`, as a gateway in front of the API server may
/// send. The HTTP status is then lost.
pub(super) const NO_STATUS: u16 = 0;

/// The result of asking a cluster something.
pub type Lookup<T> = Result<T, LookupError>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum LookupError {
    /// The API server answered 403.
    #[error("wicket is not permitted to {verb} {resource}: {message}")]
    Forbidden { verb: &'static str, resource: String, message: String },
    /// The API server answered with another error.
    #[error("could not {verb} {resource}: {message} (HTTP {status})")]
    Refused { verb: &'static str, resource: String, status: u16, message: String },
    /// The connection failed, or time ran out. A write may have been stored all the same.
    #[error("could not {verb} {resource}: {cause}")]
    Unanswered { verb: &'static str, resource: String, cause: String },
    /// Any other failure that may pass, such as an API server that is not ready or an answer that cannot be read.
    #[error("{0}")]
    Failed(String),
    /// A failure that another try would only repeat, such as broken records or a fault in wicket.
    #[error("{0}")]
    Lasting(String),
    /// Files may not hold all that a cluster does. The text names what was wanted.
    #[error("it needs {0}, which the files do not hold")]
    Offline(String),
}

impl LookupError {
    /// Sorts the `error` of a call into its variant. `verb` and `resource` say what the call was for.
    pub(super) fn of_call(verb: &'static str, resource: impl Display, error: &kube::Error) -> Self {
        let resource = resource.to_string();
        match error {
            kube::Error::Api(status) if status.code == NO_STATUS => {
                Self::Unanswered { verb, resource, cause: "a proxy answered with an error of its own".into() }
            }
            kube::Error::Api(status) => {
                let message = shortened(&status.message, LONGEST_MESSAGE).into_owned();
                match status.code {
                    403 => Self::Forbidden { verb, resource, message },
                    status => Self::Refused { verb, resource, status, message },
                }
            }
            kube::Error::HyperError(_) | kube::Error::Service(_) | kube::Error::ReadEvents(_) => {
                Self::Unanswered { verb, resource, cause: root_cause(error) }
            }
            _ => Self::Failed(format!("could not {verb} {resource}: {}", root_cause(error))),
        }
    }

    /// The error for one call that ran out of time.
    pub(super) fn too_late(verb: &'static str, resource: impl Display) -> Self {
        let cause = "the API server did not answer in time".into();
        Self::Unanswered { verb, resource: resource.to_string(), cause }
    }

    /// The error for a request whose deadline has come, whichever call it was waiting for.
    pub fn out_of_time() -> Self {
        Self::Failed("the API server did not answer in time".into())
    }

    /// The HTTP status, if the API server answered.
    pub fn status(&self) -> Option<u16> {
        match self {
            Self::Forbidden { .. } => Some(403),
            Self::Refused { status, .. } => Some(*status),
            Self::Unanswered { .. } | Self::Failed(_) | Self::Lasting(_) | Self::Offline(_) => None,
        }
    }

    /// Whether the same call may succeed later, with nobody mending anything.
    pub fn is_transient(&self) -> bool {
        !matches!(self, Self::Forbidden { .. } | Self::Lasting(_) | Self::Offline(_))
    }
}

fn root_cause(mut error: &dyn Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    shortened(&error.to_string(), LONGEST_MESSAGE).into_owned()
}
