//! What the author of an unknown field probably meant.

use crate::admission::Check;
use crate::document::{Any, Node, View};
use crate::formats::text::{listed, nearest, shortened};

/// Beyond this many places where a field could belong, naming them is no help.
const MAX_PLACES: usize = 3;

/// The type of an object that has named fields.
pub trait ObjectType<'s>: Copy {
    fn names(self) -> impl Iterator<Item = &'s str>;

    fn has_field(self, name: &str) -> bool {
        self.names().any(|known| known == name)
    }

    /// The type of the field `name`, or of its items if it is a list, if that too has named fields.
    fn below(self, name: &str) -> Option<Self>;

    /// Another API version, in which the type has the field `name`.
    fn version_with(self, _name: &str) -> Option<&'s str> {
        None
    }
}

/// An object that is being walked, and those around it.
pub struct WalkedObject<'l, F> {
    /// The type of the object, which says what fields it may have.
    pub fields: F,
    pub node: Node<'l>,
    pub above: Option<&'l WalkedObject<'l, F>>,
}

impl<'s, F: ObjectType<'s>> WalkedObject<'_, F> {
    /// Denies the member `name`, whose value is `node`, and suggests what was meant.
    pub fn deny_unknown(&self, name: &str, node: Node<'_>, check: &mut Check) {
        let denial = check.deny(Any::at(node), "is not a field here").of_unknown_field();
        if denial.is_listed()
            && let Some(remedy) = self.remedy(name)
        {
            denial.remedy(remedy);
        }
    }

    fn remedy(&self, name: &str) -> Option<String> {
        if let Some(version) = self.fields.version_with(name) {
            return Some(format!("remove it, or write the object in {version}, which has it"));
        }
        self.place_below(name).or_else(|| self.similar_name(name)).or_else(|| self.place_above(name))
    }

    /// Names the children whose type has the field. If the object has some of them, only those are named.
    fn place_below(&self, name: &str) -> Option<String> {
        let holds_it = |child: &&str| self.fields.below(child).is_some_and(|child| child.has_field(name));
        let mut children: Vec<&str> = self.fields.names().filter(holds_it).collect();
        if children.iter().any(|child| self.node.find(child).is_some()) {
            children.retain(|child| self.node.find(child).is_some());
        }
        if !(1..=MAX_PLACES).contains(&children.len()) {
            return None;
        }
        let places = children.iter().map(|child| shortened(child, 100).escape_debug().to_string());
        Some(format!("it belongs under {}", listed(places, "or")))
    }

    fn similar_name(&self, name: &str) -> Option<String> {
        let unused = self.fields.names().filter(|known| self.node.find(known).is_none());
        nearest(name, unused).map(|meant| format!("did you mean {}?", meant.escape_debug()))
    }

    /// Names the nearest object around this one that could have the field, and does not.
    fn place_above(&self, name: &str) -> Option<String> {
        let mut ancestors = std::iter::successors(self.above, |object| object.above);
        let owner = ancestors.find(|object| object.fields.has_field(name) && object.node.find(name).is_none())?;
        let path = owner.node.location();
        Some(if path.is_root() {
            "it belongs at the top level".into()
        } else {
            format!("it belongs directly in {path}")
        })
    }
}
