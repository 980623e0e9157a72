//! NodeImage: the images that one node's daemon is to pull.

use serde_json::Value;

use super::types::NodeImage;
use crate::admission::Check;
use crate::document::{Edits, View};
use crate::formats::time::now;
use crate::rules::resources::NODE_IMAGE;
use crate::rules::{Action, Context, Done, Rule, Target, rule};

const MAX_IMAGES: usize = 256;

pub const DEFAULTS: Rule = Rule {
    summary: "Dates and sorts a NodeImage's tags, and fills in their pull policies",
    why: "A tag gets the current time as `createdAt`, and 600 seconds and 3 retries for its pull. Each image's tags \
          are stored in byte order, so `v10` comes before `v2`.",
    targets: &[Target::writes(NODE_IMAGE)],
    action: Action::Mutate(fill_defaults),
    ..rule!("kruise/nodeimage-defaults")
};

pub const TAGS: Rule = Rule {
    summary: "A NodeImage has at most 256 images, and each tag is distinct and expires",
    why: "Every pull job adds to the NodeImages of its nodes, and only `pullPolicy.ttlSecondsAfterFinished` takes a \
          tag out again. Images and tags are named, no image repeats a tag, and `version` is not negative.",
    targets: &[Target::writes(NODE_IMAGE)],
    action: Action::Validate(check_tags),
    ..rule!("kruise/nodeimage-tags")
};

fn fill_defaults(cx: &Context<'_>, edits: &mut Edits, _: &mut Check) -> Done {
    let images = cx.object::<NodeImage<'_>>()?.spec().images();
    let now = now();
    let mut defaults = Edits::default();
    for tag in images.iter().flat_map(|(_, image)| image.tags()) {
        defaults.fill(tag.created_at(), now.as_str());
        tag.pull_policy().fill_defaults(&mut defaults);
    }
    let filled = cx.document()?.with_edits(&defaults)?;
    // Each image gets one edit at most, since every operation of a patch spells out the image's name, which can be any
    // length.
    for ((_, image), (_, filled)) in images.iter().zip(filled.view::<NodeImage<'_>>().spec().images().iter()) {
        let is_sorted = image.tags().iter().is_sorted_by_key(|tag| tag.tag().get());
        if !is_sorted || (!defaults.is_empty() && !filled.same(image)) {
            let mut tags = Vec::from_iter(filled.tags());
            tags.sort_by_cached_key(|tag| tag.tag().get());
            edits.set(image.tags(), Value::from_iter(tags.iter().map(View::to_value)));
        }
    }
    Ok(())
}

fn check_tags(cx: &Context<'_>, check: &mut Check) -> Done {
    let images = cx.object::<NodeImage<'_>>()?.spec().images();
    let count = images.len();
    check.that(images).holds(count <= MAX_IMAGES, format_args!("must hold at most {MAX_IMAGES} images, not {count}"));
    for (name, image) in images.iter() {
        check.that(image).holds(!name.is_empty(), "needs an image name as its key");
        check.that(image.tags()).present();
        check.unique(image.tags().iter().map(|tag| tag.tag()));
        for tag in image.tags() {
            check.that(tag.tag()).required();
            check.that(tag.version()).at_least(0);
            check.that(tag.pull_policy().ttl_seconds_after_finished()).required();
        }
    }
    Ok(())
}
