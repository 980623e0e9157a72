apiVersion: v1
kind: Service
{{ include "wicket.metadata" (list . "") }}
spec:
  selector:
    {{- include "wicket.selector" . | nindent 4 }}
  ports:
    - {name: webhook, port: {{ .Values.service.port }}, targetPort: webhook}
    - {name: ops, port: {{ .Values.ports.ops }}, targetPort: ops}
{{- if dig "families" "kruise" "enabled" true (include "wicket.config" . | fromYaml) }}
---
# Listing SidecarSets can need a conversion, and wicket is not ready until it has listed them.
apiVersion: v1
kind: Service
{{ include "wicket.metadata" (list . "-conversion") }}
spec:
  publishNotReadyAddresses: true
  selector:
    {{- include "wicket.selector" . | nindent 4 }}
  ports:
    - {name: webhook, port: {{ .Values.service.port }}, targetPort: webhook}
{{- end }}
{{- if .Values.networkPolicy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "wicket.metadata" (list . "") }}
spec:
  podSelector:
    matchLabels:
      {{- include "wicket.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: webhook}]
      from: {{ toJson .Values.networkPolicy.webhookFrom }}
    - ports: [{port: ops}]
      from: {{ toJson .Values.networkPolicy.opsFrom }}
{{- end }}
