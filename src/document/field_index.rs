//! Finds a struct's field by its name, without a search through the others.

/// There are more buckets than any struct has fields, so that a lookup always ends at a free bucket.
const BUCKETS: usize = 64;
const FREE: u8 = u8::MAX;

/// A hash table of positions in a list of names, built at compile time. A name whose bucket is taken goes in the next.
pub struct FieldIndex([u8; BUCKETS]);

impl FieldIndex {
    pub const EMPTY: Self = Self([FREE; BUCKETS]);

    /// Positions are added in order, from 0.
    pub const fn add(&mut self, name: &str, position: usize) {
        assert!(position + 1 < BUCKETS, "the view has too many fields for its index");
        let mut bucket = first_bucket(name);
        while self.0[bucket] != FREE {
            bucket = (bucket + 1) % BUCKETS;
        }
        self.0[bucket] = position as u8;
    }

    /// The item that is called `name`. `items` are in the order of the names that the index was built from.
    #[inline]
    pub fn find<'i, T>(&self, name: &str, items: &'i [T], name_of: impl Fn(&T) -> &str) -> Option<&'i T> {
        let mut bucket = first_bucket(name);
        // A free bucket holds no position of an item.
        while let Some(item) = items.get(usize::from(self.0[bucket])) {
            if name_of(item) == name {
                return Some(item);
            }
            bucket = (bucket + 1) % BUCKETS;
        }
        None
    }
}

const fn first_bucket(name: &str) -> usize {
    match name.as_bytes() {
        [first, .., last] => (name.len() * 31 + *first as usize * 7 + *last as usize) % BUCKETS,
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_share_a_bucket_are_each_found() {
        let names = Vec::from_iter((1..BUCKETS).map(|number| format!("a{number:02}z")));
        let names = Vec::from_iter(names.iter().map(String::as_str));
        let mut index = FieldIndex::EMPTY;
        for (position, name) in names.iter().enumerate() {
            index.add(name, position);
        }
        for name in &names {
            assert_eq!(index.find(name, &names, |name| name), Some(name));
        }
        for absent in ["a00z", "", "a", "é"] {
            assert_eq!(index.find(absent, &names, |name| name), None);
        }
    }
}
