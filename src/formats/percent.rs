//! Counts that are a number or a percentage. Kubernetes has three readers of them, and kinds differ in which they use.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    Number(i64),
    Percent(i64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    /// Digits and `%`: Go's `IsValidPercent`.
    Plain,
    /// A sign is allowed: `GetScaledValueFromIntOrPercent`.
    Signed,
    /// Any string is a percentage, wherever its `%` are and even with none: `GetValueFromIntOrPercent`.
    Loose,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Round {
    Up,
    Down,
}

impl Count {
    pub fn parse_percent(text: &str, spelling: Spelling) -> Option<Self> {
        let percent = match spelling {
            Spelling::Plain if !text.starts_with(|c: char| c.is_ascii_digit()) => return None,
            Spelling::Plain | Spelling::Signed => text.strip_suffix('%')?.parse(),
            Spelling::Loose => text.replace('%', "").parse(),
        };
        percent.ok().map(Self::Percent)
    }

    /// The number as written, percentage or not.
    pub fn face_value(self) -> i64 {
        let (Self::Number(value) | Self::Percent(value)) = self;
        value
    }

    pub fn of(self, total: i64, round: Round) -> i64 {
        let Self::Percent(percent) = self else { return self.face_value() };
        let share = percent as f64 * total as f64 / 100.0;
        (if round == Round::Up { share.ceil() } else { share.floor() }) as i64
    }
}
