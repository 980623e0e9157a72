//! Times as Kubernetes stores them: RFC 3339, in whole seconds.

use jiff::Timestamp;

pub fn in_seconds(time: Timestamp) -> String {
    format!("{time:.0}")
}

pub fn now() -> String {
    in_seconds(Timestamp::now())
}
