//! A value as Go writes it once it has decoded it: known fields only, in their declared order, without the empty ones.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter, Write};

use super::{Declared, Json, Node, Quantity, Shape, View};

/// `view` as compact JSON. The fields `except` are left out of `view` or, if it is a list, out of its items.
pub fn encoded<'a, V: View<'a>>(view: V, except: &[&str]) -> impl Display {
    fmt::from_fn(move |f| write_value(f, V::SHAPE, view.node(), except))
}

fn write_value(f: &mut Formatter<'_>, shape: &Shape, node: &Node<'_>, except: &[&str]) -> fmt::Result {
    match (shape, node.json()) {
        (Shape::Deferred(inner), _) => write_value(f, inner, node, except),
        (Shape::Struct(parent), _) => {
            let fields = parent.all_fields().filter(|field| !except.contains(&field.name));
            let fields = fields.map(|field| (field, node.field(field.name, field.declared.presence())));
            let written = fields.filter(|(field, value)| field.is_always_written() || field.shape.is_set(value));
            write_each(f, ['{', '}'], written, |f, (field, value)| {
                write!(f, r#""{}":"#, field.name)?;
                match (field.declared, value.json()) {
                    (Declared::Nullable, Json::Null) => f.write_str("null"),
                    _ => write_value(f, field.shape, &value, &[]),
                }
            })
        }
        (Shape::List(item), Json::List) => {
            write_each(f, ['[', ']'], node.items(), |f, node| write_value(f, item, &node, except))
        }
        (Shape::Map(item), Json::Map) => {
            write_each(f, ['{', '}'], BTreeMap::from_iter(node.members()), |f, (key, value)| {
                write_text(f, key)?;
                f.write_char(':')?;
                write_value(f, item, &value, &[])
            })
        }
        (Shape::Quantity, _) => write_text(f, &Quantity::at(*node).printed()),
        (_, Json::Text(text)) => write_text(f, text),
        (_, Json::Int(_) | Json::Bool(_)) => node.json().fmt(f),
        (Shape::Text, _) => f.write_str(r#""""#),
        (Shape::Bool, _) => f.write_str("false"),
        (Shape::Int32 | Shape::Int64 | Shape::Uint64 | Shape::IntOrString, _) => f.write_str("0"),
        _ => f.write_str("null"),
    }
}

fn write_each<T>(
    f: &mut Formatter<'_>,
    [open, close]: [char; 2],
    items: impl IntoIterator<Item = T>,
    write_item: impl Fn(&mut Formatter<'_>, T) -> fmt::Result,
) -> fmt::Result {
    f.write_char(open)?;
    for (position, item) in items.into_iter().enumerate() {
        if position > 0 {
            f.write_char(',')?;
        }
        write_item(f, item)?;
    }
    f.write_char(close)
}

fn write_text(f: &mut Formatter<'_>, text: &str) -> fmt::Result {
    f.write_char('"')?;
    for c in text.chars() {
        match c {
            '"' | '\\' => write!(f, "\\{c}")?,
            '\n' | '\r' | '\t' => c.escape_default().fmt(f)?,
            '\u{8}' => f.write_str("\\b")?,
            '\u{c}' => f.write_str("\\f")?,
            ..' ' | '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => write!(f, "\\u{:04x}", u32::from(c))?,
            _ => f.write_char(c)?,
        }
    }
    f.write_char('"')
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::document::{Document, views};

    views! {
        struct Container { name: Text = always, image: Text, args: [Text], ports: [Port], resources: Resources }
        struct Port { name: Text, container_port: Int32 = always }
        struct Resources { limits: {Quantity}, requests: {Quantity} }
    }

    #[test]
    fn nulls_controls_and_fractions_are_written_as_go_would() {
        let limits = json!({"memory": null, "cpu": 1.125});
        let container = json!({"ports": [null], "args": [null, "\u{1}\u{7f}"], "resources": {"limits": limits}});
        assert_eq!(
            encoded(Document::from_value(&container).unwrap().view::<Container<'_>>(), &[]).to_string(),
            "{\"name\":\"\",\"args\":[\"\",\"\\u0001\u{7f}\"],\"ports\":[{\"containerPort\":0}],\
             \"resources\":{\"limits\":{\"cpu\":\"1.125\",\"memory\":\"0\"}}}"
        );
    }
}
