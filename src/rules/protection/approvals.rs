//! The deletes that a second person made, recorded so that Kubernetes' controllers may finish them.
//!
//! They are one entry of wicket's records. `docs/protection.md` gives the format.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::subject::Subject;
use super::{kinds, stored};
use crate::cluster::{Entries, Lookup};
use crate::formats::time;
use crate::rules::Context;

/// The key of the approvals in the records. No namespace can have this name.
const KEY: &str = "_seconded";
/// How many approvals are kept. The oldest are dropped first. A deletion that loses its approval stops, and a second
/// person can finish it by hand.
const MAX_APPROVALS: usize = 500;
/// How far apart an approval and the start of its deletion may be: a webhook's timeout, and the skew of two clocks.
const SAME_DELETE: SignedDuration = SignedDuration::from_secs(120);

/// The approvals, by the UID of the namespace that is deleted, or of each object that goes with a deleted owner.
type Approvals = BTreeMap<String, Approval>;

/// Who made a delete as the second person, and when.
#[derive(Clone, Deserialize, Serialize)]
struct Approval {
    by: String,
    at: String,
}

impl Approval {
    fn time(&self) -> Option<Timestamp> {
        time::parse(&self.at)
    }
}

async fn read(cx: &Context<'_>) -> Lookup<Approvals> {
    let Some(records) = cx.cluster.records() else { return Ok(Approvals::new()) };
    stored::read(&*records.read(Duration::ZERO).await?, KEY)
}

/// Records that the user of this request approves the deletion of the objects with these UIDs.
pub async fn record(uids: BTreeSet<String>, cx: &Context<'_>) -> Lookup<()> {
    let Some(records) = cx.cluster.records() else { return Ok(()) };
    if !cx.cluster.keeps_writes() || kinds::is_kubernetes_controller(cx.user()) {
        return Ok(());
    }
    let approval = Approval { by: cx.user().into(), at: time::now() };
    let add = move |entries: &mut Entries| {
        let mut approvals: Approvals = stored::read(entries, KEY)?;
        approvals.extend(uids.iter().map(|uid| (uid.clone(), approval.clone())));
        let mut newest_first = Vec::from_iter(approvals);
        newest_first.sort_by(|(_, one), (_, other)| other.at.cmp(&one.at));
        newest_first.truncate(MAX_APPROVALS);
        stored::write(entries, KEY, &Approvals::from_iter(newest_first))
    };
    records.edit(add).await?;
    Ok(())
}

/// Removes the approval of the object with this UID.
pub fn forget(entries: &mut Entries, uid: &str) -> Lookup<()> {
    let mut approvals: Approvals = stored::read(entries, KEY)?;
    approvals.remove(uid);
    stored::write(entries, KEY, &approvals)
}

/// Whether a second person began the deletion of this namespace. An approval of an earlier delete, which was admitted
/// and then failed, does not count.
pub async fn covers_deletion_of(namespace: Subject<'_>, cx: &Context<'_>) -> Lookup<bool> {
    let metadata = namespace.metadata();
    let approvals = read(cx).await?;
    let Some(approved) = approvals.get(metadata.uid().get()).and_then(Approval::time) else { return Ok(false) };
    let Some(began) = metadata.deletion_timestamp().opt() else { return Ok(false) };
    Ok(began.duration_since(approved).abs() <= SAME_DELETE)
}

/// The person who lately deleted an owner of `subject`, and was let past it. The approval names the object and not the
/// owner, or anyone could hand another object to an owner that is gone.
pub async fn approver_of(subject: Subject<'_>, cx: &Context<'_>) -> Lookup<Option<String>> {
    let Some(approval) = read(cx).await?.remove(subject.metadata().uid().get()) else { return Ok(None) };
    let Some(approved) = approval.time() else { return Ok(None) };
    let age = Timestamp::now().duration_since(approved).unsigned_abs();
    if age > cx.settings.protection.max_unlock {
        return Ok(None);
    }
    Ok(Some(approval.by))
}
