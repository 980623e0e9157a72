use super::*;

#[test]
fn quantities_are_cut_to_thousandths_at_each_step() {
    for (text, total, result) in [
        ("max(cpu * 50%, 50m)", "300m", "150m"),
        ("cpu * 0.29", "100m", "28m"),
        ("cpu / 3 * 3", "1", "999m"),
        ("memory * 30%", "1Gi", "322122547200m"),
        ("0 + memory / 2 - 12Mi", "1Gi", "500Mi"),
        ("1 - -CPU - 2 * (1 - 0.75)", "250m", "750m"),
        ("min(1e-1, cpu) + 64MB", "1", "100m"),
        ("1.0005", "0", "1"),
    ] {
        assert_eq!(evaluate(text, Amount::parse(total).unwrap()).unwrap().to_string(), result, "{text}");
    }
}

#[test]
fn a_fault_says_what_was_found() {
    for (text, fault) in [
        (" ", "has nothing where a value belongs"),
        ("50 m", r#"has "m" where an operator belongs"#),
        ("1Ei", r#"has "i" where an operator belongs"#),
        ("1e3m", r#"has "1e3m" where a value belongs"#),
        ("min(cpu)", r#"has ")" where a second argument belongs"#),
        ("avg(cpu, 1)", r#"calls "avg", but the only functions are max and min"#),
        ("memory / 2", r#"uses "memory", but its only variable is cpu"#),
        ("1 / -(cpu - 1)", "divides by zero"),
        ("1e30 + 1m", "gives an amount too large to work with"),
    ] {
        assert_eq!(check(text, "cpu").unwrap_err().to_string(), fault);
    }
}

#[test]
fn what_passes_the_check_may_still_fail_for_every_pod() {
    assert_eq!(check("cpu * 500m", "cpu"), Ok(()));
    assert_eq!(certain_failure("cpu * 500m"), Some(ExpressionError::ProductOfQuantities));
    assert!(matches!(certain_failure("MEMORY / 2"), Some(ExpressionError::Variable { .. })));
    assert_eq!(certain_failure("memory - 1Gi"), None);
    assert_eq!(unreadable_number("max(1Gi, 64MB)").as_deref(), Some(r#""64MB""#));
}

#[test]
fn nesting_is_bounded_and_length_is_not() {
    let nested = |depth| format!("{}1{}", "max(0,".repeat(depth), ")".repeat(depth));
    assert_eq!(check(&nested(MAX_NESTING), "cpu"), Ok(()));
    for text in [nested(MAX_NESTING + 1), "(".repeat(100_000), "-".repeat(100_000)] {
        assert_eq!(check(&text, "cpu"), Err(ExpressionError::TooDeep));
    }
    assert_eq!(evaluate(&"+1m".repeat(10_000)[1..], 0.into()), Ok(10.into()));
}
