{{- $name := include "wicket.name" . -}}
{{- $roleSuffixes := list "" "-granted" -}}
apiVersion: v1
kind: ServiceAccount
{{ include "wicket.metadata" (list . "") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "wicket.clusterMetadata" (list . "") }}
rules:
  {{- include "wicket.rbacRules" . | trim | nindent 2 }}
  {{- with .Values.rbac.extraRules }}{{ toYaml . | nindent 2 }}{{ end }}
---
# Collects every ClusterRole that has this label.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "wicket.clusterMetadata" (list . "-granted") }}
aggregationRule:
  clusterRoleSelectors:
    - matchLabels: {wicket.internal/aggregate-to-wicket: "true"}
{{- if not (include "wicket.mountedSecret" .) }}
{{- $roleSuffixes = append $roleSuffixes "-certificate" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "wicket.clusterMetadata" (list . "-certificate") }}
rules:
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [{{ include "wicket.configurationNames" . }}]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "wicket.metadata" (list . "") }}
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [{{ $name }}-tls]
    verbs: [get, create, patch, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
{{ include "wicket.metadata" (list . "") }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ .Release.Namespace | quote }}}
{{- end }}
{{- range $roleSuffixes }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
{{ include "wicket.clusterMetadata" (list $ .) }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}{{ . }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ $.Release.Namespace | quote }}}
{{- end }}
