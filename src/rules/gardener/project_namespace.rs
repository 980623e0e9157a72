//! The namespace of a Project goes last: after the Project, and after its Shoots.

use super::blockers::Blockers;
use super::confirmation::CONFIRMATION;
use crate::admission::Check;
use crate::admission::meta::Object;
use crate::cluster::Query;
use crate::formats::text::{quoted, shell_word};
use crate::rules::resources::{NAMESPACE, PROJECT, SHOOT};
use crate::rules::{Action, Context, Done, Hook, Need, Rule, Target, rule};

pub const RULES: &[&Rule] = &[&PROJECT_NAMESPACE];

const PROJECT_NAMESPACE: Rule = Rule {
    summary: "A project's namespace is not deleted while its Project lives, or while Shoots remain in it",
    why: "A namespace labelled `gardener.cloud/role=project` holds Shoots, and the credentials that Gardener needs to \
          tear them down. Delete the Project, named by the label `project.gardener.cloud/name`: Gardener removes the \
          namespace once it is empty.",
    targets: &[Target::deletes(NAMESPACE).through(&PROJECT_NAMESPACES)],
    needs: &[Need::Get(PROJECT), Need::List(SHOOT)],
    action: Action::ValidateAsync(|cx, check| Box::pin(check_deletion(cx, check))),
    ..rule!("gardener/project-namespace", old)
};

const ROLE: &str = "gardener.cloud/role";
const PROJECT_NAME: &str = "project.gardener.cloud/name";
const PROJECT_NAMESPACES: Hook = Hook { labels: &[(ROLE, "In", &["project"])], ..Hook::named("project-namespaces") };

async fn check_deletion(cx: &Context<'_>, check: &mut Check) -> Done {
    let metadata = cx.object::<Object<'_>>()?.metadata();
    let name = cx.request.object_name();
    if metadata.label(ROLE) != Some("project") || metadata.is_being_deleted() {
        return Ok(());
    }
    let project_name = metadata.label(PROJECT_NAME).unwrap_or_default();
    let project = if project_name.is_empty() { Ok(None) } else { cx.cluster.get(PROJECT, "", project_name).await };
    if matches!(&project, Ok(Some(project)) if !project.metadata().is_being_deleted()) {
        check
            .deny_request(format_args!("namespace {} belongs to Project {}", quoted(name), quoted(project_name)))
            .remedy(format_args!(
                "delete the Project instead: annotate it with {CONFIRMATION}=true, and run \
                 `kubectl delete {PROJECT} {}`",
                shell_word(project_name)
            ))
            .remedy_in_files("put it back; remove the Project in one change, and its namespace in the next");
        return Ok(());
    }
    let query = Query { namespace: Some(name), metadata_only: true, ..Query::default() };
    let shoots = Blockers::find(cx.cluster, SHOOT, query, |_| true).await?;
    if !shoots.is_empty() {
        check
            .deny_request(format_args!("namespace {} still holds Shoots: {shoots}", quoted(name)))
            .remedy("delete them, and wait until they are gone");
        return Ok(());
    }
    // Shoots would have settled the matter. Without any, a Project that could not be read must deny the delete.
    project?;
    Ok(())
}
