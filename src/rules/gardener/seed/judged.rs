//! The Seed in a request, wherever its kind keeps it.

use super::types::{Seed, SeedTemplate, Spec};
use super::v1alpha1;
use crate::admission::Check;
use crate::admission::meta::Object;
use crate::cluster::Resource;
use crate::document::{Text, View, views};
use crate::rules::resources::{GARDENLET, GARDENLET_CONFIGURATION, MANAGED_SEED, MANAGED_SEED_SET, SEED};
use crate::rules::{Context, Done, Stop};

// These views have only the way to the Seed. With the full ones of `seed_management`, each rule on Seeds would also
// stop at a value of the wrong type elsewhere in the object.
views! {
    struct GardenletConfiguration { seed_config: SeedTemplate = pointer }
    struct Gardenlet { spec: WithConfig }
    struct WithConfig { config: GardenletConfiguration }
    struct ManagedSeed { spec: ManagedSeedSpec }
    struct ManagedSeedSpec { gardenlet: WithConfig }
    struct ManagedSeedSet { spec: ManagedSeedSetSpec }
    struct ManagedSeedSetSpec { template: ManagedSeed }
}

/// How a Seed is written: as an object of its own in one of two versions, or as a template in another kind. Every
/// template may leave out the provider, the ranges and the ingress.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    V1alpha1,
    V1beta1,
    /// A template in gardenlet's configuration file.
    Configuration,
    /// A template in a Gardenlet, whose name the Seed takes.
    Gardenlet,
    /// A template in a ManagedSeed, whose name the Seed takes. Gardener fills its gaps from the Shoot before it judges
    /// it.
    ManagedSeed,
    /// A template in a ManagedSeedSet, whose Seeds are named after it. Gardener judges it with its gaps unfilled.
    ManagedSeedSet,
}

/// The form that a Seed has in each kind. A Seed's own version then tells `V1alpha1` from `V1beta1`.
const FORMS: &[(Resource<'static>, Form)] = &[
    (SEED, Form::V1beta1),
    (GARDENLET_CONFIGURATION, Form::Configuration),
    (GARDENLET, Form::Gardenlet),
    (MANAGED_SEED, Form::ManagedSeed),
    (MANAGED_SEED_SET, Form::ManagedSeedSet),
];

/// The Seed or the template that a request writes or deletes.
#[derive(Clone, Copy)]
pub struct JudgedSeed<'a> {
    pub form: Form,
    pub seed: SeedTemplate<'a>,
    /// On an update, the Seed as it was stored.
    pub old: Option<SeedTemplate<'a>>,
    /// The field that names the Seed.
    pub name: Text<'a>,
}

/// Runs `checks` on the Seed in the request, if it holds one.
pub fn judge(cx: &Context<'_>, check: &mut Check, checks: fn(JudgedSeed<'_>, &mut Check)) -> Done {
    let judged = JudgedSeed::of(cx)?;
    if judged.seed.is_present() {
        checks(judged, check);
    }
    Ok(())
}

impl<'a> JudgedSeed<'a> {
    pub fn of(cx: &Context<'a>) -> Result<Self, Stop> {
        let form = match cx.by_kind(FORMS)? {
            Form::V1beta1 if cx.version() == "v1alpha1" => Form::V1alpha1,
            form => form,
        };
        match form {
            Form::V1alpha1 => Self::read(cx, form, |seed: v1alpha1::Seed<'a>| seed.cast()),
            Form::V1beta1 => Self::read(cx, form, |seed: Seed<'a>| *seed),
            Form::Configuration => Self::read(cx, form, |config: GardenletConfiguration<'a>| config.seed_config()),
            Form::Gardenlet => Self::read(cx, form, |gardenlet: Gardenlet<'a>| gardenlet.spec().config().seed_config()),
            Form::ManagedSeed => {
                Self::read(cx, form, |managed: ManagedSeed<'a>| managed.spec().gardenlet().config().seed_config())
            }
            Form::ManagedSeedSet => Self::read(cx, form, |set: ManagedSeedSet<'a>| {
                set.spec().template().spec().gardenlet().config().seed_config()
            }),
        }
    }

    /// Reads the request's objects as `V`, in which `seed_in` finds the Seed.
    fn read<V: View<'a>>(cx: &Context<'a>, form: Form, seed_in: fn(V) -> SeedTemplate<'a>) -> Result<Self, Stop> {
        let object = cx.object::<V>()?;
        let seed = seed_in(object);
        let old = cx.old().map(seed_in).filter(View::is_present);
        let named = if form == Form::Configuration { seed.metadata() } else { object.cast::<Object<'a>>().metadata() };
        Ok(Self { form, seed, old, name: named.name() })
    }

    pub fn spec(&self) -> Spec<'a> {
        self.seed.spec()
    }

    /// The spec as `v1alpha1` has it, if the Seed is in that version.
    pub fn v1alpha1(&self) -> Option<v1alpha1::Spec<'a>> {
        if self.form == Form::V1alpha1 { Some(self.spec().cast()) } else { None }
    }

    pub fn is_template(&self) -> bool {
        !matches!(self.form, Form::V1alpha1 | Form::V1beta1)
    }

    /// Whether `field`, which a Shoot can supply, has been left to it. Its value is then unknown.
    pub fn leaves_to_shoot(&self, field: impl View<'a>) -> bool {
        self.form == Form::ManagedSeed && !field.is_set()
    }
}
