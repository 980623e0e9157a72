{{/*
What follows from the configuration of deletion protection: protect, searchedKinds, protectedKinds and disposableKinds.
_rules.tpl says how these templates are called.
*/}}

{{/* The API group in an apiVersion, which is empty for `v1`. Pass the apiVersion. */}}
{{- define "wicket.groupOfApiVersion" -}}
{{- splitList "/" . | initial | join "/" }}
{{- end }}

{{/*
It gives "true" if `text` is a version and then a group that wicket knows, such as `v1.apps`, and otherwise nothing. A
CRD's own group may look the same: `v2.edp.epam.com` is one. Pass `table` and `text`.
*/}}
{{- define "wicket.isVersionAndGroup" -}}
{{- if regexMatch "^v[0-9]+[.ab]" .text }}
  {{- $knownGroups := .table.builtInGroups }}
  {{- range $resource := .table.coreResources }}
    {{- $knownGroups = append $knownGroups (include "wicket.groupOf" $resource) }}
  {{- end }}
  {{- range $groupAndKind := keys .table.plurals }}
    {{- $knownGroups = append $knownGroups (splitList "/" $groupAndKind | first) }}
  {{- end }}
  {{- if has (splitList "." .text | rest | join ".") $knownGroups }}true{{ end }}
{{- end }}
{{- end }}

{{/*
The name of a resource as kubectl writes it, such as `deployments.apps`. It fails on a name that can be no resource's.
Pass `table` and `kind`, which is such a name or an {apiVersion, kind, resource}.
*/}}
{{- define "wicket.resourceName" -}}
{{- if kindIs "string" .kind }}
  {{- /* The group of a custom resource has a dot. kubectl also takes `deployments.v1.apps`, but wicket does not. */}}
  {{- $group := include "wicket.groupOf" .kind }}
  {{- $namesVersion := include "wicket.isVersionAndGroup" (dict "table" .table "text" $group) }}
  {{- $mayBeCustom := and (contains "." $group) (not $namesVersion) }}
  {{- if not (or $mayBeCustom (has .kind .table.coreResources)) }}
    {{- fail (printf "%q is not the full name of a resource, as `kubectl api-resources -o name` shows it" .kind) }}
  {{- end }}
  {{- .kind }}
{{- else }}
  {{- $group := include "wicket.groupOfApiVersion" .kind.apiVersion }}
  {{- $plural := .kind.resource | default (get .table.plurals (printf "%s/%s" $group .kind.kind)) }}
  {{- if not $plural }}
    {{- fail (printf "kind %q needs its resource" .kind.kind) }}
  {{- end }}
  {{- list $plural $group | compact | join "." }}
{{- end }}
{{- end }}

{{/* The names of the resources that the configuration has wicket list. Pass `table` and `config`. */}}
{{- define "wicket.configuredKinds" -}}
{{- $searched := dig "searchedKinds" .table.searchedKinds .config }}
{{- $names := list }}
{{- range $kind := concat $searched (.config.protectedKinds | default list) }}
  {{- $names = append $names (include "wicket.resourceName" (dict "table" $.table "kind" $kind)) }}
{{- end }}
{{- range $policy := .config.protect }}
  {{- $listed := without $policy.resources "namespaces" }}
  {{- if not $policy.listSecrets }}
    {{- $listed = without $listed "secrets" }}
  {{- end }}
  {{- $names = concat $names $listed }}
{{- end }}
{{- toJson $names }}
{{- end }}

{{/* Fails on the kinds and the policies that wicket itself would refuse at start. Pass `table` and `config`. */}}
{{- define "wicket.checkProtection" -}}
{{- /* wicket.resourceName fails on a bad name, so these calls are made only for that. */}}
{{- $_ := include "wicket.configuredKinds" . }}
{{- range $kind := .config.disposableKinds }}
  {{- /* A string that starts with a capital letter names a kind, and not a resource. */}}
  {{- if and (kindIs "string" $kind) (regexMatch "^[a-z]" (toString $kind)) }}
    {{- $_ := include "wicket.resourceName" (dict "table" $.table "kind" $kind) }}
  {{- end }}
{{- end }}

{{- $names := list }}
{{- range $policy := .config.protect }}
  {{- if has $policy.name $names }}
    {{- fail (printf "protect: two policies are named %q" $policy.name) }}
  {{- end }}
  {{- $names = append $names $policy.name }}
  {{- $isCascading := eq (lower ($policy.level | default "")) "cascading" }}
  {{- range $resource := $policy.resources }}
    {{- $_ := include "wicket.resourceName" (dict "table" $.table "kind" $resource) }}
    {{- $isNeverProtected := or (eq $resource "endpoints") (hasSuffix ".admissionregistration.k8s.io" $resource) }}
    {{- $lacksLevel := and $isCascading (not (has $resource $.table.cascadingResources)) }}
    {{- if or $isNeverProtected $lacksLevel }}
      {{- fail (printf "protect: the policy %q cannot protect %s at its level" $policy.name $resource) }}
    {{- end }}
  {{- end }}
{{- end }}
{{- end }}

{{/* The entries that disposableKinds adds to the end of a CEL list, each as `, 'GROUP/NAME'`. Pass `config`. */}}
{{- define "wicket.disposableKindsInCel" -}}
{{- range $kind := .config.disposableKinds }}
  {{- if kindIs "string" $kind }}
    {{- printf ", '%s/%s'" (include "wicket.groupOf" $kind) (include "wicket.withoutGroup" $kind) }}
  {{- else }}
    {{- printf ", '%s/%s'" (include "wicket.groupOfApiVersion" $kind.apiVersion) $kind.kind }}
  {{- end }}
{{- end }}
{{- end }}

{{/* The label keys that the policies with a second person select by, as the entries of a CEL list. Pass `config`. */}}
{{- define "wicket.secondPersonKeysInCel" -}}
{{- $keys := list }}
{{- range $selection := include "wicket.selections.secondPersonPolicies" . | fromJsonArray }}
  {{- range $term := concat $selection.labels $selection.namespaces }}
    {{- $keys = append $keys $term.key }}
  {{- end }}
{{- end }}
{{- $quoted := list }}
{{- range $key := $keys | uniq | sortAlpha }}
  {{- $quoted = append $quoted (squote $key) }}
{{- end }}
{{- join ", " $quoted }}
{{- end }}

{{/*
Each wicket.selections.NAME below computes what the expansion of that name does in src/rules/protection. It returns a
list of selections, one for each webhook. A selection has the names of its `kinds`, and may have a `prefix` for the
webhook's name and the selector terms `namespaces` and `labels`.
*/}}

{{/* One selection for each policy. It also says whether the policy has a `secondPerson`. Pass `config`. */}}
{{- define "wicket.selections.policies" -}}
{{- $ofFamily := include "wicket.terms" (dig "families" "protection" "namespaceSelector" dict .config) | fromJsonArray }}
{{- $selections := list }}
{{- range $policy := .config.protect }}
  {{- /* Of two empty lists, concat makes a nil one, which JSON would turn into null. */}}
  {{- $namespaces := concat $ofFamily (include "wicket.terms" $policy.namespaceSelector | fromJsonArray) | default list }}
  {{- $selections = append $selections (dict
    "prefix" $policy.name
    "kinds" $policy.resources
    "namespaces" $namespaces
    "labels" (include "wicket.terms" $policy.selector | fromJsonArray)
    "secondPerson" $policy.secondPerson) }}
{{- end }}
{{- toJson $selections }}
{{- end }}

{{/* One selection for each policy that covers PersistentVolumes, narrowed to those. Pass `config`. */}}
{{- define "wicket.selections.volumePolicies" -}}
{{- $selections := list }}
{{- range $selection := include "wicket.selections.policies" . | fromJsonArray }}
  {{- if has "persistentvolumes" $selection.kinds }}
    {{- $_ := set $selection "kinds" (list "persistentvolumes") }}
    {{- $selections = append $selections $selection }}
  {{- end }}
{{- end }}
{{- toJson $selections }}
{{- end }}

{{/* One selection for each policy with a second person. Pass `config`. */}}
{{- define "wicket.selections.secondPersonPolicies" -}}
{{- $selections := list }}
{{- range $selection := include "wicket.selections.policies" . | fromJsonArray }}
  {{- if $selection.secondPerson }}
    {{- $selections = append $selections $selection }}
  {{- end }}
{{- end }}
{{- toJson $selections }}
{{- end }}

{{/* For each policy with a second person that selects by namespace, one selection of those Namespaces. Pass `config`. */}}
{{- define "wicket.selections.secondPersonNamespaces" -}}
{{- $selections := list }}
{{- range $policy := include "wicket.selections.secondPersonPolicies" . | fromJsonArray }}
  {{- if $policy.namespaces }}
    {{- $selections = append $selections (dict "prefix" $policy.prefix "kinds" (list "namespaces") "labels" $policy.namespaces) }}
  {{- end }}
{{- end }}
{{- toJson $selections }}
{{- end }}

{{/* One selection of every kind if any policy has a second person, and otherwise none. Pass `config`. */}}
{{- define "wicket.selections.anyKindForSecondPerson" -}}
{{- $selections := list }}
{{- if include "wicket.selections.secondPersonPolicies" . | fromJsonArray }}
  {{- $selections = list (dict "kinds" (list "*.*")) }}
{{- end }}
{{- toJson $selections }}
{{- end }}

{{/* One selection of the kinds that may be unlocked with no label: namespaces, CRDs and those of policies. Pass `config`. */}}
{{- define "wicket.selections.unlockableKinds" -}}
{{- $kinds := list "namespaces" "customresourcedefinitions.apiextensions.k8s.io" }}
{{- range $policy := .config.protect }}
  {{- $kinds = concat $kinds $policy.resources }}
{{- end }}
{{- toJson (list (dict "kinds" $kinds)) }}
{{- end }}

{{/* One selection of the custom kinds among protectedKinds, or none if there are none. Pass `table` and `config`. */}}
{{- define "wicket.selections.customKinds" -}}
{{- $kinds := list }}
{{- range $kind := .config.protectedKinds }}
  {{- $name := include "wicket.resourceName" (dict "table" $.table "kind" $kind) }}
  {{- $group := include "wicket.groupOf" $name }}
  {{- if and (contains "." $group) (not (has $group $.table.builtInGroups)) }}
    {{- $kinds = append $kinds $name }}
  {{- end }}
{{- end }}
{{- $selections := list }}
{{- if $kinds }}
  {{- $selections = list (dict "kinds" $kinds) }}
{{- end }}
{{- toJson $selections }}
{{- end }}
