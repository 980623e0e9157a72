{{/* Names, labels and metadata. A template takes the root context, unless its comment says otherwise. */}}

{{/*
The name of the installation. Every object is named after it, cluster-wide ones included, so two releases in one
cluster need different names.
*/}}
{{- define "wicket.name" -}}
{{- $name := .Release.Name }}
{{- if not (contains "wicket" $name) }}
  {{- $name = printf "%s-wicket" $name }}
{{- end }}
{{- $name | trunc 50 | trimSuffix "-" }}
{{- end }}

{{/* The names of wicket's webhook configurations, with commas between them. */}}
{{- define "wicket.configurationNames" -}}
{{- $table := .Files.Get "files/table.yaml" | fromYaml }}
{{- $names := list }}
{{- range $configuration := $table.configurations }}
  {{- $names = append $names (print $configuration.prefix (include "wicket.name" $)) }}
{{- end }}
{{- uniq $names | join ", " }}
{{- end }}

{{/* The labels that every object has, and by which the pods are selected. */}}
{{- define "wicket.selector" -}}
app.kubernetes.io/name: wicket
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* The metadata of a namespaced object. Pass a list: the root, a suffix for the name, and any maps of more labels. */}}
{{- define "wicket.metadata" -}}
{{- $root := index . 0 }}
{{- $suffix := index . 1 }}
{{- $moreLabels := slice . 2 | compact -}}
metadata:
  name: {{ include "wicket.name" $root }}{{ $suffix }}
  namespace: {{ $root.Release.Namespace | quote }}
  labels:
    {{- include "wicket.selector" $root | nindent 4 }}
    {{- range $moreLabels }}{{ toYaml . | nindent 4 }}{{ end }}
{{- end }}

{{/* The metadata of a cluster-wide object. Pass a list: the root, and a suffix for the name. */}}
{{- define "wicket.clusterMetadata" -}}
{{- $root := index . 0 }}
{{- $suffix := index . 1 -}}
metadata:
  name: {{ include "wicket.name" $root }}{{ $suffix }}
  labels:
    {{- include "wicket.selector" $root | nindent 4 }}
{{- end }}

{{/* The name of the Secret that the pods mount for their certificate. It is empty if wicket keeps its own CA. */}}
{{- define "wicket.mountedSecret" -}}
{{- with .Values.certificates }}
  {{- if .existingSecret }}
    {{- .existingSecret }}
  {{- else if .certManager.enabled }}
    {{- include "wicket.name" $ }}-cert
  {{- end }}
{{- end }}
{{- end }}
