//! Counts that are a number or a percentage. Kubernetes has three readers of them, and kinds differ in which they use.

/// A count such as `3` or `25%`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    Number(i64),
    Percent(i64),
}

/// Which strings count as a percentage. Each variant is one of Kubernetes' three readers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    /// Digits and then `%`, as `IsValidPercent` reads them.
    Plain,
    /// An optional sign, digits and then `%`, as `GetScaledValueFromIntOrPercent` reads them.
    Signed,
    /// A signed number with any number of `%` anywhere in it, even none, as `GetValueFromIntOrPercent` reads it.
    Loose,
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

    /// The count out of `total`: a number as it is, and a percentage of `total` rounded up.
    pub fn of(self, total: i64) -> i64 {
        let Self::Percent(percent) = self else { return self.face_value() };
        let share = percent as f64 * total as f64 / 100.0;
        share.ceil() as i64
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn readings(text: &str) -> [Option<i64>; 3] {
        [Spelling::Plain, Spelling::Signed, Spelling::Loose]
            .map(|spelling| Count::parse_percent(text, spelling).map(Count::face_value))
    }

    #[test]
    fn each_reader_takes_what_its_go_function_does() {
        assert_eq!(readings("020%"), [Some(20); 3]);
        assert_eq!(readings("+5%"), [None, Some(5), Some(5)]);
        assert_eq!(readings("-5%"), [None, Some(-5), Some(-5)]);
        for text in ["50", "%50", "5%0", "50%%"] {
            assert_eq!(readings(text), [None, None, Some(50)], "{text}");
        }
        for text in ["", "%", "1.5%", " 5%", "5 %", "1_0%", "0x5%", "1e1%", "+%", "٥%", "9223372036854775808%"] {
            assert_eq!(readings(text), [None; 3], "{text}");
        }
    }

    #[test]
    fn a_number_is_not_scaled_and_a_huge_share_does_not_overflow() {
        assert_eq!(Count::Number(7).of(3), 7);
        assert_eq!(Count::Percent(i64::MAX).of(1000), i64::MAX);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn a_share_is_the_exact_one_rounded(percent in -1000..1000i64, total in 0..=i64::from(i32::MAX)) {
            let share = Count::Percent(percent).of(total);
            prop_assert_eq!(share, (percent * total + 99).div_euclid(100));
        }

        #[test]
        fn a_looser_reader_agrees_with_a_stricter_one(text in "[-+%]?[0-9]{0,3}[%. ]?%?") {
            let [plain, signed, loose] = readings(&text);
            prop_assert!(plain.is_none() || plain == signed);
            prop_assert!(signed.is_none() || signed == loose);
        }
    }
}
