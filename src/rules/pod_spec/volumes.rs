//! Volumes.

use super::types::Volume;
use crate::document::{Json, Shape, View};

/// The names of the sources that `volume` sets. With none, it is an `emptyDir`.
pub fn sources<'a>(volume: Volume<'a>) -> impl Iterator<Item = &'a str> + Clone {
    let is_source =
        |name: &str| name != "name" && matches!(Volume::SHAPE, Shape::Struct(all) if all.field(name).is_some());
    volume
        .node()
        .members()
        .filter(move |(name, node)| node.json() != Json::Null && is_source(name))
        .map(|(name, _)| name)
}
