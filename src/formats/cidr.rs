//! IP addresses and ranges, as Go reads them.

use std::fmt::{self, Display};
use std::net::{IpAddr, Ipv6Addr};

use super::Format;

pub const IP_ADDRESS: Format =
    Format { expected: "an IP address like 10.9.8.7 or 2001:db8::7", accepts: |text| text.parse::<IpAddr>().is_ok() };

/// An address as Kubernetes takes it in its older fields: with any number of leading zeros.
pub const LEGACY_IP_ADDRESS: Format =
    Format { expected: IP_ADDRESS.expected, accepts: |text| parse_legacy_address(text).is_some() };

/// A range whose address may have leading zeros.
pub const LEGACY_CIDR: Format = Format { expected: CIDR.expected, accepts: |text| Cidr::parse_legacy(text).is_some() };

pub const CIDR: Format =
    Format { expected: "a range like 10.0.0.0/16 or 2001:db8::/64", accepts: |text| Cidr::parse(text).is_some() };

/// How many bits come before an IPv4 address that is mapped into IPv6.
const MAPPED_BITS: u32 = 96;

/// A range of addresses. Go cannot tell `::ffff:10.0.0.0/104` from `10.0.0.0/8`, so IPv4 is held in the mapped form.
#[derive(Clone, Copy, Debug)]
pub struct Cidr {
    address: u128,
    /// How many of the 128 bits of `address` the prefix fixes.
    fixed_bits: u32,
    /// The number after the slash.
    pub written_prefix: u32,
}

impl Cidr {
    pub fn parse(text: &str) -> Option<Self> {
        let (address, prefix) = text.split_once('/')?;
        // Go takes leading zeros in the prefix, but not the sign that Rust would take.
        if prefix.starts_with('+') {
            return None;
        }
        let written_prefix = u32::from(prefix.parse::<u8>().ok()?);
        let (address, fixed_bits) = match address.parse().ok()? {
            IpAddr::V4(address) => (address.to_ipv6_mapped(), MAPPED_BITS + written_prefix),
            IpAddr::V6(address) => (address, written_prefix),
        };
        if fixed_bits > Ipv6Addr::BITS {
            return None;
        }
        Some(Self { address: address.to_bits(), fixed_bits, written_prefix })
    }

    /// Reads a range whose address may have leading zeros.
    pub fn parse_legacy(text: &str) -> Option<Self> {
        Self::parse(&with_plain_numbers(text))
    }

    /// Whether `other` is a part of it, and not the whole.
    pub fn strictly_contains(self, other: Self) -> bool {
        self.overlaps(other) && self.fixed_bits < other.fixed_bits
    }

    pub fn is_ipv4(self) -> bool {
        self.first_address().is_ipv4()
    }

    /// Whether it was written with another address than its first.
    pub fn has_host_bits(self) -> bool {
        self.address & !mask(self.fixed_bits) != 0
    }

    /// Whether the two share an address. Ranges of different families never do, even if one is `::/0`.
    pub fn overlaps(self, other: Self) -> bool {
        let shared = mask(self.fixed_bits.min(other.fixed_bits));
        self.is_ipv4() == other.is_ipv4() && self.address & shared == other.address & shared
    }

    fn first_address(self) -> IpAddr {
        Ipv6Addr::from_bits(self.address & mask(self.fixed_bits)).to_canonical()
    }
}

/// Writes the range in its usual spelling, from its first address.
impl Display for Cidr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = if self.is_ipv4() { self.fixed_bits - MAPPED_BITS } else { self.fixed_bits };
        write!(f, "{}/{prefix}", self.first_address())
    }
}

/// Reads an address that may have leading zeros. An IPv4 address that is mapped into IPv6 comes back as IPv4, as in Go.
pub fn parse_legacy_address(text: &str) -> Option<IpAddr> {
    let address: IpAddr = text.parse().or_else(|_| with_plain_numbers(text).parse()).ok()?;
    Some(address.to_canonical())
}

/// `text` without the leading zeros of each of its groups of digits.
fn with_plain_numbers(text: &str) -> String {
    text.split_inclusive(['.', ':']).map(without_leading_zeros).collect()
}

/// An address whose first `fixed_bits` bits are set.
fn mask(fixed_bits: u32) -> u128 {
    !u128::MAX.unbounded_shr(fixed_bits)
}

fn without_leading_zeros(mut group: &str) -> &str {
    while let Some(rest) = group.strip_prefix('0').filter(|rest| rest.starts_with(|c: char| c.is_ascii_hexdigit())) {
        group = rest;
    }
    group
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    use proptest::prelude::*;

    use super::*;

    fn range(text: &str) -> Cidr {
        Cidr::parse(text).unwrap()
    }

    /// Each is what `net.ParseCIDR` of Go 1.26 prints for the range.
    #[test]
    fn reads_what_go_reads() {
        for (text, printed) in [
            ("10.40.3.9/16", "10.40.0.0/16"),
            ("10.40.0.0/0000016", "10.40.0.0/16"),
            ("255.255.255.255/0", "0.0.0.0/0"),
            ("2001:DB8:0::1/64", "2001:db8::/64"),
            ("1:2:3:4:5:6:7::/128", "1:2:3:4:5:6:7:0/128"),
            ("::ffff:10.42.0.0/112", "10.42.0.0/16"),
            ("::ffff:a2a:0/96", "0.0.0.0/0"),
            ("::ffff:10.42.0.0/95", "::fffe:0:0/95"),
            ("::10.42.0.0/112", "::a2a:0/112"),
        ] {
            assert_eq!(range(text).to_string(), printed);
        }
        let prefixes = ["", "/", "/33", "/+8", "/-0", "/ 8", "/8 ", "/8/8", "/255.0.0.0", "/0x8", "/4294967304"];
        let addresses =
            ["", "10.0.0", "010.0.0.0", "10.0.0.256", "fe80::1%eth0", "00001::", "1:2:3:4::5:6:7:8", "[::]"];
        let malformed = prefixes.map(|prefix| format!("10.0.0.0{prefix}")).into_iter();
        for text in malformed.chain(addresses.map(|address| format!("{address}/8"))).chain(["::/129".into()]) {
            assert!(!CIDR.accepts(&text), "{text}");
        }
    }

    #[test]
    fn only_legacy_addresses_take_leading_zeros() {
        for text in ["010.000.0.01", "00001::", "::ffff:0010.0.0.1"] {
            assert!(LEGACY_IP_ADDRESS.accepts(text) && !IP_ADDRESS.accepts(text), "{text}");
        }
        for text in ["", "0256.0.0.1", "10..0.1", "010000::", "0a.0.0.1", "10.0.0.1:80"] {
            assert!(!LEGACY_IP_ADDRESS.accepts(text), "{text}");
        }
    }

    /// The first and the last address, by arithmetic.
    fn bounds(address: u128, free_bits: u32) -> (u128, u128) {
        let Some(size) = 1u128.checked_shl(free_bits) else { return (0, u128::MAX) };
        (address / size * size, address / size * size + (size - 1))
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn ipv4_ranges_overlap_when_their_bounds_do(a: u32, bit in 0..32u32, p in 0..=32u32, q in 0..=32u32) {
            let b = a ^ (1 << bit);
            let [one, other] =
                [(a, p), (b, q)].map(|(bits, prefix)| range(&format!("{}/{prefix}", Ipv4Addr::from(bits))));
            let first = bounds(a.into(), 32 - p);
            let second = bounds(b.into(), 32 - q);
            prop_assert_eq!(one.overlaps(other), first.0 <= second.1 && second.0 <= first.1);
            prop_assert_eq!(one.has_host_bits(), first.0 != u128::from(a));
        }

        #[test]
        fn ipv6_ranges_overlap_when_their_bounds_do(a: u128, bit in 0..128u32, p in 0..=128u32, q in 0..=128u32) {
            let b = a ^ (1 << bit);
            let [one, other] =
                [(a, p), (b, q)].map(|(bits, prefix)| range(&format!("{}/{prefix}", Ipv6Addr::from(bits))));
            let first = bounds(a, 128 - p);
            let second = bounds(b, 128 - q);
            prop_assert_eq!(one.overlaps(other), first.0 <= second.1 && second.0 <= first.1);
            prop_assert_eq!(one.has_host_bits(), first.0 != a);
        }

        #[test]
        fn a_mapped_range_is_its_ipv4_range(bits: u32, prefix in 0..=32u32) {
            let address = Ipv4Addr::from(bits);
            let plain = range(&format!("{address}/{prefix}"));
            let mapped = range(&format!("::ffff:{address}/{}", prefix + 96));
            prop_assert!(mapped.is_ipv4() && mapped.overlaps(plain) && !mapped.overlaps(range("::/0")));
            prop_assert_eq!(mapped.to_string(), plain.to_string());
        }

        #[test]
        fn what_parses_prints_as_the_same_range(
            text in "(::|::ffff:|[0-9a-f]{1,5}::)?([0-9]{1,2}\\.){3}[0-9]{1,3}/[+0]?1?[0-9]{1,2}"
        ) {
            if let Some(written) = Cidr::parse(&text) {
                let printed = range(&written.to_string());
                prop_assert!(printed.overlaps(written) && !printed.has_host_bits());
                prop_assert_eq!(printed.fixed_bits, written.fixed_bits);
            }
        }
    }
}
