//! Whether the label or a policy keeps the user of one request from deleting an object.
//!
//! An object's *holders* are its namespace and its CRD. An unlock on either also lifts a policy from the object.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::clearance::{self, Clearance};
use super::crd::Crd;
use super::obstacle::Obstacle;
use super::subject::Subject;
use super::unlock::{self, Unlock, is_seconded};
use super::{ProtectionOptions, ProtectionPolicy, approvals, volume};
use crate::admission::Check;
use crate::cluster::{Compiled, Lookup, Resource, is_built_in_group};
use crate::document::Document;
use crate::formats::selector::Selector;
use crate::rules::namespace_labels::{NAME_LABEL, NamespaceLabels};
use crate::rules::resources::{CRD, NAMESPACE};
use crate::rules::{Context, Done};

/// The questions that one rule asks about one request. It reads each namespace and CRD once, and notes the unlocks
/// that it relied on.
pub struct Inquiry<'a> {
    pub cx: &'a Context<'a>,
    pub options: &'a ProtectionOptions,
    /// The namespaces and CRDs that have been read, by kind and name.
    holders: Mutex<HashMap<(&'static str, String), HolderLookup>>,
    used_unlocks: Mutex<UsedUnlocks>,
}

/// What the lookup of a namespace or a CRD gave.
type HolderLookup = Lookup<Option<Arc<Document>>>;

/// The unlocks because of which an inquiry let objects pass.
#[derive(Default)]
struct UsedUnlocks {
    /// The title of the first object whose unlock was used.
    first_title: Option<String>,
    /// The UIDs of the objects whose deletion a second person approves with this request.
    approved_uids: BTreeSet<String>,
}

impl<'a> Inquiry<'a> {
    pub fn new(cx: &'a Context<'a>) -> Self {
        Self { cx, options: &cx.settings.protection, holders: Mutex::default(), used_unlocks: Mutex::default() }
    }

    /// The obstacle that the label makes of `subject`, unless it is unlocked. What a holder contains is not looked up.
    pub fn label_obstacle(&self, subject: Subject<'_>) -> Option<Obstacle<'a>> {
        if !subject.level(self.options).is_some_and(|level| subject.is_kept_at(level)) {
            return None;
        }
        if Unlock::now(subject.metadata(), self.options).is_open() {
            self.note_unlock(subject.to_string());
            return None;
        }
        Some(Obstacle::labelled(subject))
    }

    /// What keeps `subject` from being deleted: its label, and each policy. What a holder contains is not looked up.
    pub async fn obstacles(&self, subject: Subject<'_>) -> Lookup<Vec<Obstacle<'a>>> {
        let mut obstacles = Vec::from_iter(self.label_obstacle(subject));
        for policy in &self.options.policies {
            if subject.is_kept_at(policy.level) && self.selects(policy, subject).await? {
                obstacles.extend(self.policy_obstacle(policy, subject).await?);
            }
        }
        Ok(obstacles)
    }

    /// Whether `policy` applies to `subject`, unlocked or not.
    pub async fn selects(&self, policy: &ProtectionPolicy, subject: Subject<'_>) -> Lookup<bool> {
        let may_be_selected = policy.names(subject)
            && policy.selector.matches(&subject.metadata().labels())
            && !subject.metadata().is_being_deleted()
            && !subject.is_disposable(self.options)
            && !volume::is_being_reclaimed(subject);
        Ok(may_be_selected && self.is_in(&policy.namespaces, subject).await?)
    }

    /// Whether the namespace of `subject` matches `namespaces`. As in the API server, a namespace is judged by its own
    /// labels, and any other cluster-wide object matches.
    async fn is_in(&self, namespaces: &Selector, subject: Subject<'_>) -> Lookup<bool> {
        if subject.is(NAMESPACE) {
            return Ok(namespaces.matches(&NamespaceLabels::compile(subject.document)));
        }
        if subject.namespace().is_empty() {
            return Ok(true);
        }
        // A selector that reads only the namespace's name needs no lookup.
        let reads_other_labels = namespaces.requirements.iter().any(|term| term.key != NAME_LABEL);
        if reads_other_labels && let Some(namespace) = self.holder(NAMESPACE, subject.namespace()).await? {
            return Ok(namespaces.matches(&NamespaceLabels::compile(&namespace)));
        }
        let name_only = BTreeMap::from([(NAME_LABEL.to_owned(), subject.namespace().to_owned())]);
        Ok(namespaces.matches(&name_only))
    }

    /// The obstacle that `policy` makes of an object that it selects, or `None` if an unlock lets this user delete it.
    pub async fn policy_obstacle(
        &self,
        policy: &'a ProtectionPolicy,
        subject: Subject<'_>,
    ) -> Lookup<Option<Obstacle<'a>>> {
        let holders = self.holders_of(subject).await;
        let holders = Vec::from_iter(holders.iter().map(|(resource, holder)| Subject::new(*resource, holder)));
        // A file does not say who will apply it, so there any unlock counts.
        let clearance = if policy.second_person && self.cx.request.is_from_api_server() {
            clearance::with_second_person(subject, &holders, self.cx).await?
        } else {
            clearance::by_any_unlock(subject, &holders, self.options)
        };
        match clearance {
            Clearance::Refused => Ok(Some(Obstacle::under_policy(subject, policy))),
            Clearance::Unlocked { title } => {
                self.note_unlock(title);
                Ok(None)
            }
            Clearance::Seconded { title } => {
                self.note_approval(subject);
                self.note_unlock(title);
                Ok(None)
            }
        }
    }

    /// The namespace and the CRD of `subject`. One that cannot be read unlocks nothing, so it is left out.
    async fn holders_of(&self, subject: Subject<'_>) -> Vec<(Resource<'static>, Arc<Document>)> {
        let mut holders = Vec::new();
        if !subject.namespace().is_empty()
            && let Ok(Some(namespace)) = self.holder(NAMESPACE, subject.namespace()).await
        {
            holders.push((NAMESPACE, namespace));
        }
        if !is_built_in_group(subject.group)
            && let Ok(Some(crd)) = self.holder(CRD, &subject.resource_name().to_string()).await
        {
            holders.push((CRD, crd));
        }
        holders
    }

    /// The namespace or the CRD with this name. It is looked up once, and not at all if the request is about it.
    async fn holder(&self, resource: Resource<'static>, name: &str) -> HolderLookup {
        let key = (resource.kind, name.to_owned());
        let holders = || self.holders.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = holders().get(&key) {
            return known.clone();
        }
        let request = self.cx.request;
        let found = if request.is_kind(resource.group, resource.kind) && request.object_name() == name {
            Ok(request.old_object.clone())
        } else {
            self.cx.cluster.get(resource, "", name).await
        };
        let found = found.map(|holder| holder.map(Arc::new));
        holders().insert(key, found.clone());
        found
    }

    /// Whether a policy with a second person may select something in this namespace or CRD.
    pub fn may_need_second_person(&self, holder: Subject<'_>) -> bool {
        let mut policies = self.options.second_person_policies();
        if holder.is(CRD) {
            let kind = holder.document.view::<Crd<'_>>().resource_name();
            return policies.any(|policy| policy.resources.contains(&kind));
        }
        policies.any(|policy| policy.namespaces.matches(&NamespaceLabels::compile(holder.document)))
    }

    fn used_unlocks(&self) -> MutexGuard<'_, UsedUnlocks> {
        self.used_unlocks.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Notes, for the audit log, that the request relies on the unlock of the object with this title.
    pub fn note_unlock(&self, title: String) {
        self.used_unlocks().first_title.get_or_insert(title);
    }

    /// Notes that a second person approves the deletion of `subject`. In the delete of a namespace, one approval of the
    /// namespace stands for all that is in it, however much that is.
    fn note_approval(&self, subject: Subject<'_>) {
        let request = self.cx.request;
        let goes_with_namespace = request.is_kind("", "Namespace") && !subject.namespace().is_empty();
        let approved = match request.metadata() {
            Some(namespace) if goes_with_namespace => namespace,
            _ => subject.metadata(),
        };
        self.used_unlocks().approved_uids.insert(approved.uid().get().to_owned());
    }

    /// Puts in the audit log the unlock that the request relies on, if any.
    pub fn audit(&self, check: &mut Check) {
        if let Some(title) = &self.used_unlocks().first_title {
            unlock::note_use(title, self.cx, check);
        }
    }

    /// Does what [`audit`](Self::audit) does, for the delete of a namespace or an owner. If a second person makes the
    /// delete, that is also recorded, so that Kubernetes' controllers may finish it.
    pub async fn audit_and_record(&self, deleted: Subject<'_>, check: &mut Check) -> Done {
        self.audit(check);
        let mut uids = std::mem::take(&mut self.used_unlocks().approved_uids);
        // The unlock of a namespace also covers what no search could find in it.
        if deleted.is(NAMESPACE) && is_seconded(deleted.metadata(), self.cx) && self.may_need_second_person(deleted) {
            uids.insert(deleted.metadata().uid().get().to_owned());
        }
        if uids.is_empty() || check.has_denied() {
            return Ok(());
        }
        Ok(approvals::record(uids, self.cx).await?)
    }
}
