//! Views of lists and of maps with string keys. An absent one is empty.

use std::marker::PhantomData;

use super::node::{Node, Presence};
use super::scalars::Text;
use super::shape::Shape;
use super::tree::{Data, Document, Id, NONE};
use super::view::View;
use crate::formats::selector::Labels;

macro_rules! collections {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy)]
        pub struct $name<'a, V>(Node<'a>, PhantomData<V>);

        impl<'a, V: View<'a>> View<'a> for $name<'a, V> {
            const SHAPE: &'static Shape = &Shape::$name(V::SHAPE);

            #[inline]
            fn at(node: Node<'a>) -> Self {
                Self(node, PhantomData)
            }

            #[inline]
            fn node(&self) -> &Node<'a> {
                &self.0
            }
        }

        impl<V> $name<'_, V> {
            #[inline]
            pub fn len(&self) -> usize {
                self.0.count()
            }

            #[inline]
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }
        }
    )*};
}

collections!(List, Map);

impl<'a, V: View<'a>> List<'a, V> {
    #[inline]
    pub fn iter(&self) -> Items<'a, V> {
        let Node { document, id, .. } = self.0;
        let next = match document.slot(id).data {
            Data::List(children) if self.0.exists() => children.first,
            _ => NONE,
        };
        Items { document, next, view: PhantomData }
    }

    pub fn first(&self) -> Option<V> {
        self.iter().next()
    }
}

impl<'a> List<'a, Text<'a>> {
    pub fn texts(&self) -> impl Iterator<Item = &'a str> + Clone + use<'a> {
        self.iter().map(|text| text.get())
    }

    pub fn contains(&self, wanted: &str) -> bool {
        self.texts().any(|text| text == wanted)
    }
}

impl<'a, V: View<'a>> IntoIterator for List<'a, V> {
    type Item = V;
    type IntoIter = Items<'a, V>;

    #[inline]
    fn into_iter(self) -> Items<'a, V> {
        self.iter()
    }
}

#[derive(Clone)]
pub struct Items<'a, V> {
    document: &'a Document,
    next: Id,
    view: PhantomData<V>,
}

impl<'a, V: View<'a>> Iterator for Items<'a, V> {
    type Item = V;

    #[inline]
    fn next(&mut self) -> Option<V> {
        let id = self.next;
        if id == NONE {
            return None;
        }
        self.next = self.document.slot(id).next;
        Some(V::at(self.document.node(id, Presence::Listed)))
    }
}

/// Finding a key takes time in proportion to the map's size: for many keys, collect `iter` into a `HashMap`.
impl<'a, V: View<'a>> Map<'a, V> {
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (&'a str, V)> + Clone + use<'a, V> {
        self.0.members().map(|(key, node)| (key, V::at(node)))
    }

    /// The place of `key`, to check or to edit, whether or not it is there.
    #[inline]
    pub fn entry(&self, key: &'a str) -> V {
        V::at(self.0.field(key, Presence::Listed))
    }

    #[inline]
    pub fn find(&self, key: &str) -> Option<V> {
        self.0.find(key).map(V::at)
    }

    #[inline]
    pub fn contains_key(&self, key: &str) -> bool {
        self.0.find(key).is_some()
    }
}

impl<'a> Map<'a, Text<'a>> {
    #[inline]
    pub fn get(&self, key: &str) -> Option<&'a str> {
        self.find(key).map(|text| text.get())
    }

    pub fn pairs(&self) -> impl Iterator<Item = (&'a str, &'a str)> + Clone + use<'a> {
        self.iter().map(|(key, text)| (key, text.get()))
    }

    /// An owned copy, in a collection such as `BTreeMap<String, String>`.
    pub fn to_owned_map<M: FromIterator<(String, String)>>(self) -> M {
        self.pairs().map(|(key, value)| (key.to_owned(), value.to_owned())).collect()
    }
}

impl<'a> Labels for Map<'a, Text<'a>> {
    #[inline]
    fn label(&self, key: &str) -> Option<&str> {
        self.get(key)
    }
}
