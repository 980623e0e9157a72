//! Logs a recurring task's failure when it starts, changes or ends, and not at each attempt.

/// The cause of a task's last failure, while it lasts.
#[derive(Default)]
pub struct Trouble(Option<String>);

impl Trouble {
    /// Logs `what` if `result` differs from the last one. Returns whether it is a failure.
    pub fn note(&mut self, what: &str, result: Result<(), String>) -> bool {
        let error = result.err();
        match &error {
            Some(cause) if error != self.0 => tracing::warn!(error = cause, "{what}"),
            None if self.0.is_some() => tracing::info!("resolved: {what}"),
            _ => {}
        }
        self.0 = error;
        self.0.is_some()
    }
}
