//! Character classes, as the sets of their ASCII members.

use std::fmt::{self, Display};
use std::ops::BitOr;

/// The only characters outside ASCII whose case folds into it, with their letters: the long s and the Kelvin sign.
const FOLDS_INTO_ASCII: [(u32, u8); 2] = [(0x17f, b's'), (0x212a, b'k')];

/// A set of ASCII characters. Bit `n` stands for the character with code `n`.
#[derive(Clone, Copy, Default)]
pub struct Class(u128);

impl Class {
    /// The characters that `test` accepts.
    pub fn of(test: impl Fn(u8) -> bool) -> Self {
        Self((0..128).filter(|code| test(*code)).fold(0, |bits, code| bits | (1 << code)))
    }

    /// The characters with the codes from `low` to `high`, both included.
    pub fn range(low: u32, high: u32, ignores_case: bool) -> Self {
        let mut bits = codes_from(low) & !codes_from(high + 1);
        if ignores_case {
            for (code, letter) in FOLDS_INTO_ASCII {
                if (low..=high).contains(&code) {
                    bits |= 1 << letter;
                }
            }
        }
        Self(bits).folded(ignores_case)
    }

    /// The class `\d`, `\s` or `\w`, by its letter in lower case.
    pub fn perl(letter: char) -> Option<Self> {
        match letter {
            'd' => Self::posix("digit"),
            's' => Some(Self::of(|c| c.is_ascii_whitespace())),
            'w' => Self::posix("word"),
            _ => None,
        }
    }

    /// The class `[:name:]`.
    pub fn posix(name: &str) -> Option<Self> {
        let test: fn(&u8) -> bool = match name {
            "alnum" => u8::is_ascii_alphanumeric,
            "alpha" => u8::is_ascii_alphabetic,
            "ascii" => u8::is_ascii,
            "blank" => |c| b" \t".contains(c),
            "cntrl" => u8::is_ascii_control,
            "digit" => u8::is_ascii_digit,
            "graph" => u8::is_ascii_graphic,
            "lower" => u8::is_ascii_lowercase,
            "print" => |c| !c.is_ascii_control(),
            "punct" => u8::is_ascii_punctuation,
            "space" => |c| c.is_ascii_whitespace() || *c == 0xb,
            "upper" => u8::is_ascii_uppercase,
            "word" => |c| c.is_ascii_alphanumeric() || *c == b'_',
            "xdigit" => u8::is_ascii_hexdigit,
            _ => return None,
        };
        Some(Self::of(|c| test(&c)))
    }

    /// The class of a Unicode general category or script.
    pub fn unicode(name: &str) -> Option<Self> {
        let is_among = |names: &str| names.split(' ').any(|known| known == name);
        match name {
            "Any" => Some(Self(u128::MAX)),
            "Latin" => Self::posix("alpha"),
            "Common" => Some(Self::of(|c| !c.is_ascii_alphabetic())),
            _ if is_among(CATEGORIES) => Some(Self::of(|c| category(c).starts_with(name))),
            // No other script has a member in ASCII.
            _ if is_among(SCRIPTS) => Some(Self::default()),
            _ => None,
        }
    }

    /// The class with each of its letters in both cases, if `ignores_case`.
    pub fn folded(self, ignores_case: bool) -> Self {
        if !ignores_case {
            return self;
        }
        // Bit 0 of `letters` stands for `a` in either case, and bit 25 for `z`.
        let letters = ((self.0 >> b'A') | (self.0 >> b'a')) & ((1 << 26) - 1);
        Self(self.0 | (letters << b'A') | (letters << b'a'))
    }

    pub fn negated(self, is_negated: bool) -> Self {
        if is_negated { Self(!self.0) } else { self }
    }
}

impl BitOr for Class {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// Writes the class in the syntax of the `regex` crate, with a range for each run of members.
impl Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 == 0 {
            return f.write_str(r"[^\x00-\xff]");
        }
        f.write_str("[")?;
        let mut unwritten = self.0;
        while unwritten != 0 {
            let low = unwritten.trailing_zeros();
            let end = low + (unwritten >> low).trailing_ones();
            write!(f, r"\x{low:02x}-\x{:02x}", end - 1)?;
            unwritten &= codes_from(end);
        }
        f.write_str("]")
    }
}

/// The bits of the ASCII characters from `code` up.
fn codes_from(code: u32) -> u128 {
    u128::MAX.checked_shl(code).unwrap_or(0)
}

/// The Unicode general category of an ASCII character.
fn category(c: u8) -> &'static str {
    match c {
        b'A'..=b'Z' => "Lu",
        b'a'..=b'z' => "Ll",
        b'0'..=b'9' => "Nd",
        b' ' => "Zs",
        b'_' => "Pc",
        b'-' => "Pd",
        b'(' | b'[' | b'{' => "Ps",
        b')' | b']' | b'}' => "Pe",
        b'$' => "Sc",
        b'^' | b'`' => "Sk",
        b'+' | b'<' | b'=' | b'>' | b'|' | b'~' => "Sm",
        _ if c.is_ascii_control() => "Cc",
        _ => "Po",
    }
}

const CATEGORIES: &str =
    "C Cc Cf Co Cs L Ll Lm Lo Lt Lu M Mc Me Mn N Nd Nl No P Pc Pd Pe Pf Pi Po Ps S Sc Sk Sm So Z Zl Zp Zs";

/// The names of the scripts of Unicode 15.
const SCRIPTS: &str = "\
    Adlam Ahom Anatolian_Hieroglyphs Arabic Armenian Avestan Balinese Bamum Bassa_Vah Batak Bengali Bhaiksuki \
    Bopomofo Brahmi Braille Buginese Buhid Canadian_Aboriginal Carian Caucasian_Albanian Chakma Cham Cherokee \
    Chorasmian Common Coptic Cuneiform Cypriot Cypro_Minoan Cyrillic Deseret Devanagari Dives_Akuru Dogra Duployan \
    Egyptian_Hieroglyphs Elbasan Elymaic Ethiopic Georgian Glagolitic Gothic Grantha Greek Gujarati Gunjala_Gondi \
    Gurmukhi Han Hangul Hanifi_Rohingya Hanunoo Hatran Hebrew Hiragana Imperial_Aramaic Inherited \
    Inscriptional_Pahlavi Inscriptional_Parthian Javanese Kaithi Kannada Katakana Kawi Kayah_Li Kharoshthi \
    Khitan_Small_Script Khmer Khojki Khudawadi Lao Latin Lepcha Limbu Linear_A Linear_B Lisu Lycian Lydian Mahajani \
    Makasar Malayalam Mandaic Manichaean Marchen Masaram_Gondi Medefaidrin Meetei_Mayek Mende_Kikakui \
    Meroitic_Cursive Meroitic_Hieroglyphs Miao Modi Mongolian Mro Multani Myanmar Nabataean Nag_Mundari Nandinagari \
    New_Tai_Lue Newa Nko Nushu Nyiakeng_Puachue_Hmong Ogham Ol_Chiki Old_Hungarian Old_Italic Old_North_Arabian \
    Old_Permic Old_Persian Old_Sogdian Old_South_Arabian Old_Turkic Old_Uyghur Oriya Osage Osmanya Pahawh_Hmong \
    Palmyrene Pau_Cin_Hau Phags_Pa Phoenician Psalter_Pahlavi Rejang Runic Samaritan Saurashtra Sharada Shavian \
    Siddham SignWriting Sinhala Sogdian Sora_Sompeng Soyombo Sundanese Syloti_Nagri Syriac Tagalog Tagbanwa Tai_Le \
    Tai_Tham Tai_Viet Takri Tamil Tangsa Tangut Telugu Thaana Thai Tibetan Tifinagh Tirhuta Toto Ugaritic Vai \
    Vithkuqi Wancho Warang_Citi Yezidi Yi Zanabazar_Square";
