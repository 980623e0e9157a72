{{/*
Works out which rules are on, from the values and from files/table.yaml, which a test writes from wicket's rule table.
_webhooks.tpl and _rbac.tpl turn those rules into what `wicket manifests` prints for the same configuration, and a test
compares the two.

A template can only return text, so one that computes a list or a map returns JSON. A template takes the root context,
unless its comment names the keys of a dict. Among those, `table` is files/table.yaml and `config` is the result of
wicket.config, both parsed.
*/}}

{{/* The configuration file, as YAML. */}}
{{- define "wicket.config" -}}
{{- $config := deepCopy (.Values.config | default dict) }}

{{- /* An empty key in the values deletes the chart's default, and wicket turns on a family that the file does not name. */}}
{{- $_ := set $config "families" ($config.families | default dict) }}
{{- range $name := list "kruise" "gardener" }}
  {{- $family := get $config.families $name | default dict }}
  {{- $_ := set $family "enabled" ($family.enabled | default false) }}
  {{- $_ := set $config.families $name $family }}
{{- end }}

{{- if .Values.protectedKinds }}
  {{- $_ := set $config "protectedKinds" (concat ($config.protectedKinds | default list) .Values.protectedKinds) }}
{{- end }}

{{- /* Helm reads a bare `off` as false, so the word is put back. */}}
{{- range $id, $mode := $config.rules }}
  {{- $_ := set $config.rules $id ($mode | default "off") }}
{{- end }}
{{- range $family := $config.families }}
  {{- if hasKey $family "mode" }}
    {{- $_ := set $family "mode" ($family.mode | default "off") }}
  {{- end }}
{{- end }}
{{- toYaml $config }}
{{- end }}

{{/* The string featureGates as a map from each name in it to true or false. Pass `table` and `featureGates`. */}}
{{- define "wicket.writtenGates" -}}
{{- $written := dict }}
{{- range $setting := splitList "," .featureGates }}
  {{- $setting = trim $setting }}
  {{- if not $setting }}{{ continue }}{{ end }}
  {{- $name := splitList "=" $setting | first | trim }}
  {{- if regexMatch "^[^=]*= *(true|True|TRUE|t|T|1)$" $setting }}
    {{- $_ := set $written $name true }}
  {{- else if regexMatch "^[^=]*= *(false|False|FALSE|f|F|0)$" $setting }}
    {{- $_ := set $written $name false }}
  {{- else }}
    {{- fail (printf "featureGates: %q must be followed by =true or =false" $name) }}
  {{- end }}
  {{- if not (or (hasKey $.table.gates $name) (eq $name "AllAlpha" "AllBeta")) }}
    {{- fail (printf "featureGates: %q is not a feature gate of Kruise 1.9" $name) }}
  {{- end }}
{{- end }}
{{- toJson $written }}
{{- end }}

{{/* A map from each feature gate to whether it is on. Pass `table` and `featureGates`. */}}
{{- define "wicket.gates" -}}
{{- $written := include "wicket.writtenGates" . | fromJson }}
{{- $gates := dict }}
{{- range $gate, $isOnByDefault := .table.gates }}
  {{- /* The gates that are on by default are the beta ones. A gate's own setting wins over that of its stage. */}}
  {{- $stage := $isOnByDefault | ternary "AllBeta" "AllAlpha" }}
  {{- $ofStage := dig $stage $isOnByDefault $written }}
  {{- $_ := set $gates $gate (dig $gate $ofStage $written) }}
{{- end }}
{{- range $overrule := .table.overrules }}
  {{- if eq (get $gates $overrule.gate) $overrule.value }}
    {{- range $other := $overrule.others }}
      {{- $_ := set $gates $other $overrule.value }}
    {{- end }}
  {{- end }}
{{- end }}
{{- toJson $gates }}
{{- end }}

{{/* Fails if the configuration names a rule that does not exist. Pass `table` and `config`. */}}
{{- define "wicket.checkRuleIds" -}}
{{- $ids := keys (.config.rules | default dict) }}
{{- range $exemption := .config.exemptions }}
  {{- $ids = concat $ids ($exemption.rules | default list) }}
{{- end }}
{{- range $id := $ids }}
  {{- if not (hasKey $.table.rules $id) }}
    {{- fail (printf "config: there is no rule %q" $id) }}
  {{- end }}
{{- end }}
{{- end }}

{{/* The mode of one rule, which is `off` if its family or one of its gates is. Pass `id`, `rule`, `config` and `gates`. */}}
{{- define "wicket.mode" -}}
{{- $family := dig "families" .rule.family dict .config }}
{{- $strength := dict "off" 0 "audit" 1 "warn" 2 "enforce" 3 }}
{{- $mode := .rule.mode }}
{{- $upperLimit := $family.mode | default "enforce" }}
{{- if gt (get $strength $mode) (get $strength $upperLimit) }}
  {{- $mode = $upperLimit }}
{{- end }}
{{- $mode = dig "rules" .id $mode .config }}
{{- if not (dig "enabled" true $family) }}
  {{- $mode = "off" }}
{{- end }}
{{- range $gate := .rule.gates }}
  {{- if not (get $.gates $gate) }}
    {{- $mode = "off" }}
  {{- end }}
{{- end }}
{{- $mode }}
{{- end }}

{{/*
The targets of one rule, as a list with one entry for each webhook that a target is registered in. An entry is a target
of the table with a `selection`, which is empty unless its hook has an expansion. Pass `rule`, `table` and `config`.
*/}}
{{- define "wicket.expandedTargets" -}}
{{- $expanded := list }}
{{- range $target := .rule.targets }}
  {{- $hook := get $.table.hooks $target.hook }}
  {{- $selections := list dict }}
  {{- if $hook.expansion }}
    {{- $selections = include (print "wicket.selections." $hook.expansion) $ | fromJsonArray }}
  {{- end }}
  {{- range $selection := $selections }}
    {{- $expanded = append $expanded (set (deepCopy $target) "selection" $selection) }}
  {{- end }}
{{- end }}
{{- toJson $expanded }}
{{- end }}

{{/*
The rules that are on and have a webhook, as a list of the table's entries. In each, `mode` is the mode in force,
`targets` is the result of wicket.expandedTargets, and `familySettings` is the family's part of the configuration.
*/}}
{{- define "wicket.activeRules" -}}
{{- $table := .Files.Get "files/table.yaml" | fromYaml }}
{{- $config := include "wicket.config" . | fromYaml }}
{{- $gates := include "wicket.gates" (dict "table" $table "featureGates" (.Values.featureGates | default "")) | fromJson }}
{{- include "wicket.checkRuleIds" (dict "table" $table "config" $config) }}
{{- include "wicket.checkProtection" (dict "table" $table "config" $config) }}
{{- $active := list }}
{{- range $id, $rule := $table.rules }}
  {{- $mode := include "wicket.mode" (dict "id" $id "rule" $rule "config" $config "gates" $gates) }}
  {{- if eq $mode "off" }}{{ continue }}{{ end }}
  {{- $targets := include "wicket.expandedTargets" (dict "rule" $rule "table" $table "config" $config) | fromJsonArray }}
  {{- if not $targets }}{{ continue }}{{ end }}
  {{- $_ := set $rule "mode" $mode }}
  {{- $_ := set $rule "targets" $targets }}
  {{- $_ := set $rule "familySettings" (dig "families" $rule.family dict $config) }}
  {{- $active = append $active $rule }}
{{- end }}
{{- toJson $active }}
{{- end }}

{{/* The terms of a label selector, as a list of matchExpressions. Pass the selector, or nothing. */}}
{{- define "wicket.terms" -}}
{{- $selector := . | default dict }}
{{- $terms := list }}
{{- range $key, $value := $selector.matchLabels }}
  {{- $terms = append $terms (dict "key" $key "operator" "In" "values" (list $value)) }}
{{- end }}
{{- range $term := $selector.matchExpressions }}
  {{- if not $term.values }}
    {{- $term = omit $term "values" }}
  {{- end }}
  {{- $terms = append $terms $term }}
{{- end }}
{{- toJson $terms }}
{{- end }}

{{/* The terms of a hook's namespaceSelector, as a list. Pass `root`, `hook` and `familySettings`. */}}
{{- define "wicket.namespaceTerms" -}}
{{- $kruiseNamespace := dig "kruiseNamespace" "kruise-system" (.root.Values.config | default dict) }}
{{- $placeholders := dict "OWN_NAMESPACE" .root.Release.Namespace "KRUISE_NAMESPACE" $kruiseNamespace }}
{{- $terms := list }}
{{- range $term := .hook.namespaceTerms }}
  {{- $values := list }}
  {{- range $value := $term.values }}
    {{- $values = append $values (get $placeholders $value | default $value) }}
  {{- end }}
  {{- $terms = append $terms (dict "key" $term.key "operator" $term.operator "values" ($values | uniq | sortAlpha)) }}
{{- end }}
{{- if .hook.followsFamilySelector }}
  {{- $terms = concat $terms (include "wicket.terms" .familySettings.namespaceSelector | fromJsonArray) }}
{{- end }}
{{- toJson $terms }}
{{- end }}

{{/* The API group in the name of a resource: `apps` for `deployments.apps`. Pass the name. */}}
{{- define "wicket.groupOf" -}}
{{- splitList "." . | rest | join "." }}
{{- end }}

{{/* The name of a resource without its group: `deployments` for `deployments.apps`. Pass the name. */}}
{{- define "wicket.withoutGroup" -}}
{{- splitList "." . | first }}
{{- end }}
