{{/* Works out the ClusterRole that the rules which are on need. _rules.tpl says how these templates are called. */}}

{{/* What the rules that are on must be allowed, as a list of {apiGroup, resource, name, verb}. An empty name means all. */}}
{{- define "wicket.permissions" -}}
{{- $table := .Files.Get "files/table.yaml" | fromYaml }}
{{- $config := include "wicket.config" . | fromYaml }}
{{- $permissions := list }}
{{- $listsConfiguredKinds := false }}
{{- $readsNamespaceLabels := false }}
{{- range $rule := include "wicket.activeRules" . | fromJsonArray }}
  {{- $permissions = concat $permissions $rule.permissions }}
  {{- if $rule.listsConfiguredKinds }}
    {{- $listsConfiguredKinds = true }}
  {{- end }}
  {{- range $target := $rule.targets }}
    {{- $hook := get $table.hooks $target.hook }}
    {{- range $term := include "wicket.namespaceTerms" (dict "root" $ "hook" $hook "familySettings" $rule.familySettings) | fromJsonArray }}
      {{- /* A request names its namespace, but wicket must watch namespaces to know their other labels. */}}
      {{- if ne $term.key "kubernetes.io/metadata.name" }}
        {{- $readsNamespaceLabels = true }}
      {{- end }}
    {{- end }}
  {{- end }}
{{- end }}

{{- if $listsConfiguredKinds }}
  {{- range $kind := include "wicket.configuredKinds" (dict "table" $table "config" $config) | fromJsonArray }}
    {{- $group := include "wicket.groupOf" $kind }}
    {{- $resource := include "wicket.withoutGroup" $kind }}
    {{- $permissions = append $permissions (dict "apiGroup" $group "resource" $resource "name" "" "verb" "list") }}
  {{- end }}
{{- end }}
{{- if $readsNamespaceLabels }}
  {{- range $verb := list "list" "watch" }}
    {{- $permissions = append $permissions (dict "apiGroup" "" "resource" "namespaces" "name" "" "verb" $verb) }}
  {{- end }}
{{- end }}
{{- toJson $permissions }}
{{- end }}

{{/* The `rules` of wicket's ClusterRole, as YAML. */}}
{{- define "wicket.rbacRules" -}}
{{- /* First, each resource or named object gets all of its verbs. */}}
{{- $byResource := dict }}
{{- range $permission := include "wicket.permissions" . | fromJsonArray }}
  {{- $key := printf "%s %s %s" $permission.apiGroup $permission.resource $permission.name }}
  {{- $entry := get $byResource $key | default $permission }}
  {{- $_ := set $entry "verbs" (append ($entry.verbs | default list) $permission.verb | uniq | sortAlpha) }}
  {{- $_ := set $byResource $key $entry }}
{{- end }}

{{- /* Then the resources that agree in group, name and verbs share one rule. */}}
{{- $rules := dict }}
{{- range $entry := $byResource }}
  {{- $shared := dict "apiGroups" (list $entry.apiGroup) "verbs" $entry.verbs }}
  {{- if $entry.name }}
    {{- $_ := set $shared "resourceNames" (list (replace "INSTALLATION" (include "wicket.name" $) $entry.name)) }}
  {{- end }}
  {{- $key := toJson $shared }}
  {{- $rule := get $rules $key | default $shared }}
  {{- $_ := set $rule "resources" (append ($rule.resources | default list) $entry.resource) }}
  {{- $_ := set $rules $key $rule }}
{{- end }}
{{- range $rule := $rules }}
- {{ toJson $rule }}
{{- end }}
{{- /* wicket reads its own configurations to report drift, and Kruise's to tell whether both mutate. */}}
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
  resourceNames: [{{ include "wicket.configurationNames" . }}, kruise-mutating-webhook-configuration]
  verbs: [get]
{{- end }}
