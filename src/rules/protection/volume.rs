//! Protects a bound volume and its claim together.

use std::fmt::Display;

use super::hooks::{RECLAIM_CHANGES, VOLUMES};
use super::inquiry::Inquiry;
use super::obstacle::{Obstacle, Obstacles};
use super::subject::Subject;
use super::{DELETE_REFUSED, GATES, policy_hooks};
use crate::admission::Check;
use crate::cluster::{Lookup, LookupError, Lookups};
use crate::document::{Document, views};
use crate::rules::resources::{PERSISTENT_VOLUME, PERSISTENT_VOLUME_CLAIM};
use crate::rules::{Action, Context, Done, Need, Rule, Survey, Target, rule};

/// The reclaim policies under which a volume's data goes with its claim.
pub const DESTRUCTIVE_POLICIES: &[&str] = &["Delete", "Recycle"];

pub static VOLUME: Rule = Rule {
    summary: "A bound volume and its claim are protected together",
    why: "A volume with the reclaim policy `Delete` is destroyed when its claim goes, before any webhook is asked \
          about the volume. So a protected volume keeps its claim and the claim's namespace, and a protected claim \
          keeps its volume. A protected volume cannot be switched to `Delete`, and a retained one lets its claim go. \
          While wicket is down, no bound claim or volume can be deleted, unless this rule is `off`.",
    targets: &[
        Target::deletes(PERSISTENT_VOLUME_CLAIM).through(&VOLUMES),
        Target::deletes(PERSISTENT_VOLUME).through(&VOLUMES),
        Target::updates(PERSISTENT_VOLUME).through(&RECLAIM_CHANGES),
        Target::updates(PERSISTENT_VOLUME).through(&policy_hooks::RECLAIM_CHANGES),
    ],
    gates: GATES,
    needs: &[
        Need::Get(PERSISTENT_VOLUME),
        Need::List(PERSISTENT_VOLUME),
        Need::Get(PERSISTENT_VOLUME_CLAIM),
        Need::List(PERSISTENT_VOLUME_CLAIM),
        DELETE_REFUSED,
    ],
    action: Action::ValidateAsync(|cx, check| Box::pin(check_volume(cx, check))),
    surveys: &[Survey::Objects(Action::ValidateAsync(|cx, check| Box::pin(warn_if_too_late(cx, check))))],
    ..rule!("protection/volume", old)
};

views! {
    pub struct PersistentVolumeClaim { spec: ClaimSpec }
    pub struct ClaimSpec { volume_name: Text }
    pub struct PersistentVolume { spec: VolumeSpec, status: VolumeStatus }
    pub struct VolumeSpec { persistent_volume_reclaim_policy: Text, claim_ref: ClaimRef, capacity: {Text} }
    pub struct ClaimRef { namespace: Text, name: Text, uid: Text }
    pub struct VolumeStatus { phase: Text }
}

impl PersistentVolume<'_> {
    /// Whether its reclaim policy destroys the data when the claim is deleted.
    pub fn goes_with_its_claim(&self) -> bool {
        DESTRUCTIVE_POLICIES.contains(&self.spec().persistent_volume_reclaim_policy().get())
    }

    fn has_lost_its_claim(&self) -> bool {
        matches!(self.status().phase().get(), "Released" | "Failed")
    }

    /// Whether `claimRef` agrees with `claim`, which names this volume. A part of it that is not yet filled in agrees.
    pub fn is_bound_to(&self, claim: Subject<'_>) -> bool {
        let reference = self.spec().claim_ref();
        let agrees = |stated: &str, real: &str| stated.is_empty() || real.is_empty() || stated == real;
        agrees(reference.namespace().get(), claim.namespace())
            && agrees(reference.name().get(), claim.name())
            && agrees(reference.uid().get(), claim.metadata().uid().get())
    }
}

/// Whether `subject` is a volume whose claim is gone and whose data is being destroyed. A policy has nothing left to
/// protect in it.
pub fn is_being_reclaimed(subject: Subject<'_>) -> bool {
    let volume: PersistentVolume<'_> = subject.document.view();
    subject.is(PERSISTENT_VOLUME) && volume.goes_with_its_claim() && volume.has_lost_its_claim()
}

/// The name of the volume that `claim` is bound to, which is empty if there is none.
pub fn volume_name<'a>(claim: Subject<'a>) -> &'a str {
    claim.document.view::<PersistentVolumeClaim<'a>>().spec().volume_name().get()
}

/// The volume whose data would go with `claim`.
pub async fn destroyed_with(claim: Subject<'_>, cluster: Lookups<'_>) -> Lookup<Option<Document>> {
    if volume_name(claim).is_empty() {
        return Ok(None);
    }
    let volume = cluster.get(PERSISTENT_VOLUME, "", volume_name(claim)).await?;
    Ok(volume.filter(|volume| goes_with(volume, claim)))
}

/// Whether the data of `volume` would be destroyed with `claim`.
pub fn goes_with(volume: &Document, claim: Subject<'_>) -> bool {
    let volume: PersistentVolume<'_> = volume.view();
    volume.goes_with_its_claim() && volume.is_bound_to(claim)
}

async fn check_volume(cx: &Context<'_>, check: &mut Check) -> Done {
    let subject = Subject::of(cx)?;
    let inquiry = Inquiry::new(cx);
    if subject.metadata().is_being_deleted() {
        return Ok(());
    }
    if Subject::before(cx).is_some_and(|old| old.level(inquiry.options).is_none()) {
        warn_if_too_late(cx, check).await?;
    }
    if let Some(old) = Subject::before(cx) {
        let found = obstacles_to_reclaim_change(subject, old, &inquiry).await;
        report(subject, found, "this reclaim policy would destroy", &inquiry, check)
    } else if subject.is(PERSISTENT_VOLUME) {
        let found = obstacles_of_bound_claim(subject, &inquiry).await;
        report(subject, found, format_args!("{subject} is bound to"), &inquiry, check)
    } else {
        let found = obstacles_of_bound_volume(subject, &inquiry).await;
        report(subject, found, format_args!("deleting {subject} would destroy"), &inquiry, check)
    }
}

/// Reports the obstacles that were `found` for the request about `subject`. The message starts with `lead`.
fn report<'a>(
    subject: Subject<'_>,
    found: Lookup<Vec<Obstacle<'a>>>,
    lead: impl Display,
    inquiry: &Inquiry<'a>,
    check: &mut Check,
) -> Done {
    let mut obstacles = Obstacles::default();
    match found {
        Ok(found) => {
            for obstacle in found {
                obstacles.add(obstacle, inquiry.cx);
            }
        }
        // The roles of an older release lack this permission, and a denial would keep every claim in the cluster.
        Err(error @ LookupError::Forbidden { .. }) => {
            check.warn_request(format_args!("what is bound to {subject} was not checked for protection: {error}"));
        }
        Err(error) => return Err(error.into()),
    }
    obstacles.report(lead, None, inquiry.options, check);
    inquiry.audit(check);
    Ok(())
}

/// Warns if a protected volume's claim is already being deleted. People label a volume to rescue it when its claim only
/// waits for its pod to end, but by then the label cannot keep the data.
async fn warn_if_too_late(cx: &Context<'_>, check: &mut Check) -> Done {
    let subject = Subject::of(cx)?;
    let volume: PersistentVolume<'_> = subject.document.view();
    if !subject.is(PERSISTENT_VOLUME)
        || subject.level(&cx.settings.protection).is_none()
        || !volume.goes_with_its_claim()
    {
        return Ok(());
    }
    let reference = volume.spec().claim_ref();
    // A lookup that fails must not refuse the label.
    let claim = cx.cluster.get(PERSISTENT_VOLUME_CLAIM, reference.namespace().get(), reference.name().get());
    if let Ok(Ok(Some(claim))) = cx.cluster.before_deadline(claim).await
        && claim.metadata().is_being_deleted()
        && volume.is_bound_to(Subject::new(PERSISTENT_VOLUME_CLAIM, &claim))
    {
        check
            .warn(subject.label(), "does not keep the data: the volume's claim is already being deleted")
            .remedy("set spec.persistentVolumeReclaimPolicy to Retain at once");
    }
    Ok(())
}

/// What protects a volume from an update after which its data would go with its claim.
async fn obstacles_to_reclaim_change<'a>(
    new: Subject<'_>,
    old: Subject<'_>,
    inquiry: &Inquiry<'a>,
) -> Lookup<Vec<Obstacle<'a>>> {
    let destroys = |volume: Subject<'_>| volume.document.view::<PersistentVolume<'_>>().goes_with_its_claim();
    if destroys(new) && !destroys(old) { inquiry.obstacles(old).await } else { Ok(Vec::new()) }
}

/// What protects the claim that `volume` is bound to.
async fn obstacles_of_bound_claim<'a>(volume: Subject<'_>, inquiry: &Inquiry<'a>) -> Lookup<Vec<Obstacle<'a>>> {
    let view: PersistentVolume<'_> = volume.document.view();
    let reference = view.spec().claim_ref();
    if reference.name().is_empty() || view.has_lost_its_claim() {
        return Ok(Vec::new());
    }
    let claim = inquiry.cx.cluster.get(PERSISTENT_VOLUME_CLAIM, reference.namespace().get(), reference.name().get());
    let Some(claim) = claim.await? else { return Ok(Vec::new()) };
    let claim = Subject::new(PERSISTENT_VOLUME_CLAIM, &claim);
    let names_another_volume = !volume_name(claim).is_empty() && volume_name(claim) != volume.name();
    if !view.is_bound_to(claim) || names_another_volume {
        return Ok(Vec::new());
    }
    let with_namespace =
        |obstacle: Obstacle<'a>| Obstacle { address: obstacle.address.titled_with_namespace(), ..obstacle };
    Ok(inquiry.obstacles(claim).await?.into_iter().map(with_namespace).collect())
}

/// What protects the volume that would go with `claim`.
pub async fn obstacles_of_bound_volume<'a>(claim: Subject<'_>, inquiry: &Inquiry<'a>) -> Lookup<Vec<Obstacle<'a>>> {
    match destroyed_with(claim, inquiry.cx.cluster).await? {
        Some(volume) => obstacles_of_volume(&volume, claim, inquiry).await,
        None => Ok(Vec::new()),
    }
}

/// What protects `volume` from the deletion of `claim`.
///
/// A policy on volumes lets an ephemeral claim go. A label does not: someone put it on that very volume.
pub async fn obstacles_of_volume<'a>(
    volume: &Document,
    claim: Subject<'_>,
    inquiry: &Inquiry<'a>,
) -> Lookup<Vec<Obstacle<'a>>> {
    let mut obstacles = inquiry.obstacles(Subject::new(PERSISTENT_VOLUME, volume)).await?;
    if claim.is_disposable(inquiry.options) {
        obstacles.retain(Obstacle::is_labelled);
    }
    for obstacle in &mut obstacles {
        obstacle.causes.push(&VOLUME);
    }
    Ok(obstacles)
}
