//! The checks that one field can be put through.

use std::fmt::Display;
use std::ops::RangeInclusive;

use super::check::Check;
use super::meta::LabelSelector;
use crate::document::{Int32, Int64, IntOrString, Json, List, Path, Quantity, Text, View};
use crate::formats::Format;
use crate::formats::percent::{Count, Spelling};
use crate::formats::text::listed;

/// A chain of checks that stops at its first failure: `check.that(port.name()).required().is(DNS_LABEL)`.
///
/// Checks of a value pass over a field that is not [set](View::is_set), so start with `required` where it must be.
pub struct That<'c, V> {
    check: &'c mut Check,
    field: V,
    remedy: Option<&'c dyn Display>,
    failed: bool,
    skipped: bool,
}

impl<'c, 'a, V: View<'a>> That<'c, V> {
    #[inline]
    pub(super) fn new(check: &'c mut Check, field: V) -> Self {
        Self { check, field, remedy: None, failed: false, skipped: false }
    }

    /// Skips the rest of the chain unless `condition` holds.
    #[inline]
    pub fn when(&mut self, condition: bool) -> &mut Self {
        self.skipped |= !condition;
        self
    }

    /// The remedy for a failure later in the chain.
    #[inline]
    pub fn advising(&mut self, remedy: &'c dyn Display) -> &mut Self {
        self.remedy = Some(remedy);
        self
    }

    /// It is set, and not an empty string.
    #[inline(never)]
    pub fn required(&mut self) -> &mut Self {
        let is_given = self.field.is_set() && !matches!(self.field.node().json(), Json::Null | Json::Text(""));
        self.holds(is_given, "is required")
    }

    /// It is written, if only as `0`, `""` or `[]`.
    #[inline]
    pub fn present(&mut self) -> &mut Self {
        let is_present = self.field.is_present();
        self.holds(is_present, "is required")
    }

    /// It is not set. `reason` completes "must not be set ...".
    #[inline]
    pub fn unset(&mut self, reason: impl Display) -> &mut Self {
        let is_set = self.field.is_set();
        self.holds(!is_set, format_args!("must not be set {reason}"))
    }

    /// `condition` holds, whether or not the field is set.
    #[inline]
    pub fn holds(&mut self, condition: bool, problem: impl Display) -> &mut Self {
        if !(condition || self.failed || self.skipped) {
            self.fail(None, &problem);
        }
        self
    }

    /// If set, it passes `test`. `expected` completes "must be ..., not VALUE".
    #[inline]
    pub fn must_be(&mut self, expected: impl Display, test: impl FnOnce(V) -> bool) -> &mut Self {
        if !(self.failed || self.skipped) && self.field.is_set() && !test(self.field) {
            self.fail_to_be(&expected);
        }
        self
    }

    /// It is the [same](View::same) as `old`.
    pub fn immutable(&mut self, old: V) -> &mut Self {
        self.immutable_except(old, &[])
    }

    /// It is the same as `old` but for the fields `except`. The finding points at the first difference.
    pub fn immutable_except(&mut self, old: V, except: &[&str]) -> &mut Self {
        if !(self.failed || self.skipped)
            && let Some(path) = self.field.first_difference(old, except)
        {
            match old.node().json() {
                _ if !except.is_empty() => {
                    self.fail(Some(path), &format_args!("cannot be changed: only {} can", listed(except, "and")))
                }
                Json::Null | Json::List | Json::Map => self.fail(Some(path), &"cannot be changed"),
                was => self.fail(Some(path), &format_args!("cannot be changed from {was}")),
            }
        }
        self
    }

    /// Whether nothing in the chain has failed.
    #[inline]
    pub fn ok(&self) -> bool {
        !self.failed
    }

    #[cold]
    #[inline(never)]
    fn fail_to_be(&mut self, expected: &dyn Display) {
        match self.field.node().json() {
            Json::List | Json::Map => self.fail(None, &format_args!("must be {expected}")),
            value => self.fail(None, &format_args!("must be {expected}, not {value}")),
        }
    }

    #[cold]
    #[inline(never)]
    fn fail(&mut self, path: Option<Path>, problem: &dyn Display) {
        self.failed = true;
        let added = match path {
            Some(path) => self.check.deny_at(path, problem),
            None => self.check.deny(self.field, problem),
        };
        if let Some(remedy) = self.remedy {
            added.remedy(remedy);
        }
    }
}

impl<'a> That<'_, Text<'a>> {
    #[inline(never)]
    pub fn one_of(&mut self, allowed: &[&str]) -> &mut Self {
        let names = allowed.iter().map(|name| if name.is_empty() { "empty" } else { name });
        // The list is worded only if the check fails.
        let expected = std::fmt::from_fn(|f| f.write_str(&listed(names.clone(), "or")));
        self.must_be(expected, |text| allowed.contains(&text.get()))
    }

    #[inline(never)]
    pub fn is(&mut self, format: Format) -> &mut Self {
        self.must_be(format.expected, |text| format.accepts(text.get()))
    }

    /// It is at most `limit` long, in bytes, as Go counts.
    #[inline]
    pub fn no_longer_than(&mut self, limit: usize) -> &mut Self {
        let length = self.field.get().len();
        self.holds(length <= limit, format_args!("must be at most {limit} characters long, not {length}"))
    }
}

impl<'a, V: View<'a>> That<'_, List<'a, V>> {
    #[inline]
    pub fn at_most_items(&mut self, limit: usize) -> &mut Self {
        let count = self.field.len();
        self.holds(count <= limit, format_args!("can hold at most {limit} items, not {count}"))
    }
}

impl That<'_, IntOrString<'_>> {
    /// It is a number or a plain percentage, of at least `least`.
    #[inline(never)]
    pub fn count_from(&mut self, least: i64) -> &mut Self {
        self.must_be(format_args!("at least {least}, as a number without quotes or a percentage like 25%"), |count| {
            count.count(Spelling::Plain).is_some_and(|count| count.face_value() >= least)
        })
    }

    #[inline]
    pub fn at_most_100_percent(&mut self) -> &mut Self {
        self.must_be("at most 100%", |count| !matches!(count.count(Spelling::Plain), Some(Count::Percent(101..))))
    }
}

impl That<'_, Quantity<'_>> {
    #[inline]
    pub fn not_negative(&mut self) -> &mut Self {
        self.must_be("at least 0", |amount| !amount.get().is_negative())
    }
}

impl That<'_, LabelSelector<'_>> {
    /// It is neither absent nor empty.
    #[inline]
    pub fn has_terms(&mut self) -> &mut Self {
        let is_empty = self.field.is_empty();
        self.holds(!is_empty, "needs matchLabels or matchExpressions")
    }
}

macro_rules! integer_checks {
    ($($name:ident),*) => {$(
        impl<'a> That<'_, $name<'a>> {
            #[inline(never)]
            pub fn at_least(&mut self, least: i64) -> &mut Self {
                self.must_be(format_args!("at least {least}"), |number| number.get() >= least)
            }

            #[inline(never)]
            pub fn within(&mut self, range: RangeInclusive<i64>) -> &mut Self {
                let least = range.start();
                let most = range.end();
                self.must_be(format_args!("from {least} to {most}"), |number| range.contains(&number.get()))
            }
        }
    )*};
}

integer_checks!(Int32, Int64);
