//! DNSRecord: one record that an extension publishes.

use super::types::CommonSpec;
use crate::admission::Check;
use crate::document::{View, views};
use crate::formats::Format;
use crate::formats::cidr::IP_ADDRESS;
use crate::formats::names::DNS_LABEL;
use crate::rules::gardener::references::SecretReference;
use crate::rules::resources::DNS_RECORD;
use crate::rules::{Action, Context, Done, Rule, Target, rule};

pub const RECORD: Rule = Rule {
    summary: "A DNSRecord has a full domain name, and values that fit its record type",
    why: "`A` and `AAAA` records hold IP addresses, a `CNAME` record holds one domain, and a `TXT` record any text. \
          The name of a `TXT` record may start with `_`, and any other with `*.`.",
    targets: &[Target::writes(DNS_RECORD)],
    action: Action::Validate(check_record),
    ..rule!("gardener/dns-record")
};

views! {
    struct DnsRecord { spec: Spec }
    pub struct Spec: CommonSpec {
        secret_ref: SecretReference = always, region: Text = pointer, zone: Text = pointer, name: Text = always,
        record_type: Text = always, values: [Text] = always, ttl: Int64 = pointer,
    }
}

const FULL_DOMAIN: Format = Format {
    expected: "a lowercase domain of two or more labels, like api.example.com",
    accepts: |text| {
        let name = text.strip_suffix('.').unwrap_or(text);
        name.len() <= 253 && name.contains('.') && name.split('.').all(|label| DNS_LABEL.accepts(label))
    },
};

fn check_record(cx: &Context<'_>, check: &mut Check) -> Done {
    let spec = cx.object::<DnsRecord<'_>>()?.spec();
    let record_type = spec.record_type();
    let values = spec.values();
    for field in [spec.region(), spec.zone()] {
        check.that(field).when(field.is_set()).advising(&"leave it out").holds(!field.is_empty(), "must not be empty");
    }
    let prefix = if record_type == "TXT" { "_" } else { "*." };
    check.that(spec.name()).required().must_be(FULL_DOMAIN.expected, |name| {
        FULL_DOMAIN.accepts(name.get().strip_prefix(prefix).unwrap_or(name.get()))
    });
    check.that(record_type).required().one_of(&["A", "AAAA", "CNAME", "TXT"]);
    check
        .that(values)
        .required()
        .when(record_type == "CNAME")
        .holds(values.len() == 1, "must hold one domain in a CNAME record");
    if let Some(format) = value_format(record_type.get()) {
        for value in values.iter() {
            check.that(value).is(format);
        }
    }
    check.that(spec.ttl()).within(0..=i32::MAX.into());
    Ok(())
}

/// The format of the values of a record. A `TXT` record takes any text, and an unknown type is denied for itself.
fn value_format(record_type: &str) -> Option<Format> {
    match record_type {
        "A" | "AAAA" => Some(IP_ADDRESS),
        "CNAME" => Some(FULL_DOMAIN),
        _ => None,
    }
}
