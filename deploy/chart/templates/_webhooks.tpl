{{/* Joins the targets of the rules that are on into webhooks. _rules.tpl says how these templates are called. */}}

{{/*
The CA that is registered now, in base64. A webhook that an upgrade adds needs it, or it would refuse requests until a
replica wrote it one. It is empty at the first install, and under `helm template`. Pass `root`, `table` and
`configuration`, whose own CA is preferred.
*/}}
{{- define "wicket.registeredCA" -}}
{{- $bundles := list }}
{{- range $configuration := prepend .table.configurations .configuration }}
  {{- $name := print $configuration.prefix (include "wicket.name" $.root) }}
  {{- $registered := lookup "admissionregistration.k8s.io/v1" $configuration.kind "" $name }}
  {{- range $webhook := $registered.webhooks }}
    {{- $bundles = append $bundles $webhook.clientConfig.caBundle }}
  {{- end }}
{{- end }}
{{- compact $bundles | first | default "" }}
{{- end }}

{{/* The resources that one expanded target matches, as a list of {apiGroup, resource}. Pass the target. */}}
{{- define "wicket.resourcesOf" -}}
{{- $resources := list }}
{{- if .selection }}
  {{- range $kind := .selection.kinds }}
    {{- $resource := include "wicket.withoutGroup" $kind }}
    {{- if $.subresource }}
      {{- $resource = printf "%s/%s" $resource $.subresource }}
    {{- end }}
    {{- $resources = append $resources (dict "apiGroup" (include "wicket.groupOf" $kind) "resource" $resource) }}
  {{- end }}
{{- else }}
  {{- range $resource := .resources }}
    {{- $resources = append $resources (dict "apiGroup" $.apiGroup "resource" $resource) }}
  {{- end }}
{{- end }}
{{- toJson $resources }}
{{- end }}

{{/* The `rules` of one webhook, as YAML. Pass the list of its expanded targets. */}}
{{- define "wicket.webhookRules" -}}
{{- /* First, each resource gets the versions and operations of all the targets that match it. */}}
{{- $byResource := dict }}
{{- range $target := . }}
  {{- range $matched := include "wicket.resourcesOf" $target | fromJsonArray }}
    {{- $key := printf "%s %s" $matched.apiGroup $matched.resource }}
    {{- $entry := get $byResource $key | default $matched }}
    {{- $_ := set $entry "apiVersions" (concat ($entry.apiVersions | default list) $target.apiVersions | uniq | sortAlpha) }}
    {{- $_ := set $entry "operations" (concat ($entry.operations | default list) $target.operations | uniq | sortAlpha) }}
    {{- $_ := set $byResource $key $entry }}
  {{- end }}
{{- end }}

{{- /* Then the resources that agree in group, versions and operations share one rule. */}}
{{- $rules := dict }}
{{- range $entry := $byResource }}
  {{- $shared := dict "apiGroups" (list $entry.apiGroup) "apiVersions" $entry.apiVersions "operations" $entry.operations }}
  {{- $key := toJson $shared }}
  {{- $rule := get $rules $key | default $shared }}
  {{- $_ := set $rule "resources" (append ($rule.resources | default list) $entry.resource) }}
  {{- $_ := set $rule "scope" "*" }}
  {{- $_ := set $rules $key $rule }}
{{- end }}
{{- range $rule := $rules }}
- {{ toJson $rule }}
{{- end }}
{{- end }}

{{/*
The webhooks of one configuration, as a map from each name to what its rules ask of it: `hook`, `selection`,
`familySettings`, `targets`, and whether any rule `enforces`, `failsClosed` or `writes`. Pass `root`, `table` and
`configuration`.
*/}}
{{- define "wicket.webhookDrafts" -}}
{{- $drafts := dict }}
{{- range $rule := include "wicket.activeRules" .root | fromJsonArray }}
  {{- if ne $rule.phase $.configuration.phase }}{{ continue }}{{ end }}
  {{- range $target := $rule.targets }}
    {{- $hook := get $.table.hooks $target.hook }}
    {{- if and (eq $rule.phase "Mutate") (ne $hook.runsAfter $.configuration.runsAfter) }}{{ continue }}{{ end }}
    {{- $name := list $target.selection.prefix $target.hook | compact | join "." }}
    {{- if not (hasKey $drafts $name) }}
      {{- $_ := set $drafts $name (dict "hook" $hook "selection" $target.selection "familySettings" $rule.familySettings "targets" list) }}
    {{- end }}
    {{- $draft := get $drafts $name }}
    {{- $_ := set $draft "targets" (append $draft.targets $target) }}
    {{- if eq $rule.mode "enforce" }}
      {{- $_ := set $draft "enforces" true }}
      {{- if not $rule.failsOpen }}
        {{- $_ := set $draft "failsClosed" true }}
      {{- end }}
    {{- end }}
    {{- if $rule.writes }}
      {{- $_ := set $draft "writes" true }}
    {{- end }}
  {{- end }}
{{- end }}
{{- toJson $drafts }}
{{- end }}

{{/* The namespaceSelector of one webhook, as YAML. Pass `root` and `draft`. */}}
{{- define "wicket.namespaceSelector" -}}
{{- $ofHook := include "wicket.namespaceTerms" (dict "root" .root "hook" .draft.hook "familySettings" .draft.familySettings) | fromJsonArray }}
{{- $terms := concat $ofHook (.draft.selection.namespaces | default list) }}
{{- if $terms }}
  {{- toYaml (dict "matchExpressions" $terms) }}
{{- else }}
  {{- toYaml dict }}
{{- end }}
{{- end }}

{{/* The matchConditions, matchPolicy and objectSelector of one webhook, as YAML. Pass `config` and `draft`. */}}
{{- define "wicket.matchFields" -}}
{{- $text := toJson .draft.hook.fields }}
{{- $text = replace ", '/PLACEHOLDER'" (include "wicket.disposableKindsInCel" .) $text }}
{{- $text = replace "'KEY'" (include "wicket.secondPersonKeysInCel" .) $text }}
{{- $fields := fromJson $text }}
{{- if .draft.selection.labels }}
  {{- $_ := set $fields "objectSelector" (dict "matchExpressions" .draft.selection.labels) }}
{{- end }}
{{- toYaml $fields }}
{{- end }}

{{/* The webhooks of one configuration, as a YAML list. Pass `root`, `table` and `configuration`. */}}
{{- define "wicket.webhooks" -}}
{{- $root := .root }}
{{- $phase := .configuration.phase }}
{{- $config := include "wicket.config" $root | fromYaml }}

{{- /* The defaults stand here too, because `helm upgrade --reuse-values` brings none that the installed chart lacked. */}}
{{- $calls := $root.Values.webhooks | default dict }}
{{- $timeout := $calls.timeoutSeconds | default 10 | int }}
{{- $reinvocationPolicy := $calls.reinvocationPolicy | default "Never" }}

{{- $ca := include "wicket.registeredCA" . }}
{{- if $root.Values.certificates.existingSecret }}
  {{- $ca = required "certificates.existingSecret needs certificates.caBundle" $root.Values.certificates.caBundle | b64enc }}
{{- end }}

{{- range $name, $draft := include "wicket.webhookDrafts" . | fromJson }}
- name: {{ $name }}.wicket.internal
  admissionReviewVersions: [v1]
  clientConfig:
    service:
      namespace: {{ $root.Release.Namespace | quote }}
      name: {{ include "wicket.name" $root }}
      port: {{ $root.Values.service.port }}
      path: /{{ lower $phase }}
    {{- if $ca }}
    caBundle: {{ $ca }}
    {{- end }}
  failurePolicy: {{ if $draft.failsClosed }}{{ $draft.familySettings.failurePolicy | default "Fail" }}{{ else }}Ignore{{ end }}
  sideEffects: {{ if $draft.writes }}NoneOnDryRun{{ else }}None{{ end }}
  timeoutSeconds: {{ if $draft.enforces }}{{ $timeout }}{{ else }}{{ min $timeout 3 }}{{ end }}
  {{- if eq $phase "Mutate" }}
  reinvocationPolicy: {{ $reinvocationPolicy }}
  {{- end }}
  namespaceSelector:
    {{- include "wicket.namespaceSelector" (dict "root" $root "draft" $draft) | nindent 4 }}
  {{- include "wicket.matchFields" (dict "config" $config "draft" $draft) | nindent 2 }}
  rules:
    {{- include "wicket.webhookRules" $draft.targets | trim | nindent 4 }}
{{- end }}
{{- end }}
