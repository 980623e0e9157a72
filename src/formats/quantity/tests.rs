use proptest::prelude::*;

use super::*;

fn amount(text: &str) -> Amount {
    Amount::parse(text).unwrap_or_else(|| panic!("{text} does not parse"))
}

/// The expected texts in these tests were recorded from apimachinery 0.32.
#[test]
fn a_quantity_prints_as_in_go() {
    let zeros = ["0", "-0", "+", ".", "m", "Ti", "0Pi", "e-9"].map(|text| (text, "0"));
    let kept = ["1.", "1.G", "007", "1.500", "+2", "1000Ki", "8Ki", "1e3", "1E3", "1E", "1e+3", "8191Pi"];
    let changed = [
        (".5", "500m"),
        ("1000m", "1"),
        ("1000", "1k"),
        ("1024Ki", "1Mi"),
        ("1.5Gi", "1536Mi"),
        ("0.5Ki", "512"),
        ("0.0001Ki", "102400u"),
        ("10e2", "1e3"),
        ("1.5e-3", "1500e-6"),
        ("1e-12", "1e-9"),
        ("0.1n", "1n"),
        ("-0.1n", "-1n"),
        ("9Ei", "9223372036854775807"),
        ("-9Ei", "-9223372036854775807"),
    ];
    for (text, printed) in zeros.into_iter().chain(kept.map(|text| (text, text))).chain(changed) {
        let canonical = amount(text).to_string();
        assert_eq!(if Amount::keeps_spelling(text) { text } else { &canonical }, printed, "{text}");
    }
}

#[test]
fn what_go_refuses_does_not_parse() {
    for text in
        ["", "Pi", ".Ei", "e-10", "1K", "1ki", "1MB", "1e", "1e1.5", "1.2.3", "1 m", "1Mi5", "0x10", "1_0", "--1"]
    {
        assert!(Amount::parse(text).is_none(), "{text}");
    }
}

#[test]
fn rounding_to_thousandths_goes_away_from_zero() {
    for (text, rounded) in
        [("100u", "1m"), ("-100u", "-1m"), ("1.0001", "1001m"), ("1.5e-3", "2e-3"), ("0.0001Ki", "103m")]
    {
        assert_eq!(amount(text).rounded_up_to_millis().to_string(), rounded);
    }
}

#[test]
fn an_extreme_exponent_costs_nothing() {
    assert_eq!(amount("1e4294967299"), amount("1k"), "Go keeps the low 32 bits");
    assert!(amount("1e2147483647") > amount("9Ei") && amount("-1e2147483647") < amount("-1n"));
    assert_eq!(amount("1e-100000"), amount("1n"));
    assert!(Amount::parse("1e-2147483648").is_none());
}

/// A spelling, and its exact value in nanos.
fn spelled() -> impl Strategy<Value = (String, i128)> {
    let decimal = [("u", 3), ("m", 6), ("", 9), ("k", 12), ("G", 18), ("e2", 11), ("E-3", 6)];
    let decimal = decimal.map(|(suffix, power)| (suffix, 10i128.pow(power)));
    let binary = [("Ki", 10), ("Mi", 20), ("Ti", 40)].map(|(suffix, bits)| (suffix, 1_000_000_000 << bits));
    let unit = prop::sample::select([&decimal[..], &binary].concat());
    (any::<bool>(), 0..3000i128, prop::option::of(0..1000i128), unit).prop_map(
        |(negative, whole, part, (suffix, unit))| {
            let fraction = part.map(|part| format!(".{part:03}")).unwrap_or_default();
            let nanos = (whole * 1000 + part.unwrap_or(0)) * unit / 1000;
            if negative {
                (format!("-{whole}{fraction}{suffix}"), -nanos)
            } else {
                (format!("{whole}{fraction}{suffix}"), nanos)
            }
        },
    )
}

const ANY_QUANTITY: &str = "[-+]?[0-9]{1,24}(\\.[0-9]{0,12})?([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]{1,2})?";

proptest! {
    #![proptest_config(crate::testing::seeded(256))]

    #[test]
    fn amounts_have_their_exact_value_and_order((left, left_nanos) in spelled(), (right, right_nanos) in spelled()) {
        prop_assert_eq!(amount(&left).in_units(NANO), Some(left_nanos));
        prop_assert_eq!(amount(&left).cmp(&amount(&right)), left_nanos.cmp(&right_nanos));
    }

    #[test]
    fn rounding_gives_the_next_thousandth((text, nanos) in spelled()) {
        let millis = nanos.signum() * nanos.unsigned_abs().div_ceil(1_000_000) as i128;
        prop_assert_eq!(amount(&text).rounded_up_to_millis().in_units(NANO), Some(millis * 1_000_000));
    }

    #[test]
    fn the_canonical_spelling_keeps_the_value(text in ANY_QUANTITY) {
        prop_assert_eq!(amount(&amount(&text).to_string()), amount(&text));
    }

    #[test]
    fn the_short_way_agrees_with_the_long_one(text in "[1-9][0-9]{0,8}([numkMGTPE]|[KMGTPE]i|e-?[0-9])?") {
        let parts = QuantityParts::split(&text).unwrap();
        prop_assert_eq!(parts.short_size(), Some(parts.rounded_size()));
    }

    #[test]
    fn any_text_is_refused_or_read_as_a_usable_amount(text in "[-+.0-9eEiKMmné ]{0,14}") {
        match Amount::parse(&text).map(Amount::rounded_up_to_millis) {
            Some(rounded) => prop_assert_eq!(rounded.rounded_up_to_millis(), rounded),
            None => prop_assert!(!Amount::keeps_spelling(&text)),
        }
    }
}
