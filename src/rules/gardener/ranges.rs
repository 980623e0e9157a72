//! Address ranges and their IP families, in Seeds and in Networks.

use crate::admission::Check;
use crate::document::{List, Text, View};
use crate::formats::cidr::{CIDR, Cidr};

pub const IPV4: &str = "IPv4";
pub const IPV6: &str = "IPv6";

/// A well-formed range, and the field that holds it.
#[derive(Clone, Copy)]
pub struct RangeField<'a> {
    pub field: Text<'a>,
    pub range: Cidr,
}

/// Checks `ipFamilies`, and returns the one family that all ranges must be of. There is none if the list has two
/// families, or a fault.
pub fn check_ip_families<'a>(families: List<'a, Text<'a>>, check: &mut Check) -> Option<&'a str> {
    for family in families.iter() {
        check.that(family).one_of(&[IPV4, IPV6]);
    }
    check.unique(families);
    let first = families.texts().next().unwrap_or(IPV4);
    if families.len() < 2 && [IPV4, IPV6].contains(&first) { Some(first) } else { None }
}

/// Checks the range in `field`, and returns it if it is set, well formed and of `family`.
pub fn check_range<'a>(field: Text<'a>, family: Option<&str>, check: &mut Check) -> Option<RangeField<'a>> {
    let range = Cidr::parse(field.get());
    check.that(field).must_be(CIDR.expected, |_| range.is_some());
    let range = range?;
    if let Some(family) = family {
        let is_of_family = range.is_ipv4() == (family == IPV4);
        check
            .that(field)
            .advising(&"list its family in ipFamilies")
            .must_be(format_args!("an {family} range"), |_| is_of_family);
        if !is_of_family {
            return None;
        }
    }
    Some(RangeField { field, range })
}

/// Denies `blamed` if it overlaps `other`.
pub fn check_disjoint(blamed: RangeField<'_>, other: RangeField<'_>, check: &mut Check) {
    if blamed.range.overlaps(other.range) {
        let problem = format_args!("{} overlaps {} at {}", blamed.field, other.field, other.field.path());
        check.deny(blamed.field, problem);
    }
}
