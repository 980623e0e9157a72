{{- $name := include "wicket.name" . -}}
{{- if not (include "wicket.mountedSecret" .) }}
# wicket fills it. With no data here, an upgrade or a sync leaves the certificates alone.
apiVersion: v1
kind: Secret
{{ include "wicket.metadata" (list . "-tls") }}
{{- else if not .Values.certificates.existingSecret }}
{{- $issuer := .Values.certificates.certManager.issuerRef }}
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "wicket.metadata" (list . "") }}
spec:
  secretName: {{ include "wicket.mountedSecret" . }}
  dnsNames:
    - {{ $name }}.{{ .Release.Namespace }}.svc
    - {{ $name }}-conversion.{{ .Release.Namespace }}.svc
  privateKey: {algorithm: ECDSA}
  issuerRef: {{ $issuer | default (dict "name" (printf "%s-ca" $name)) | toJson }}
{{- if not $issuer }}
---
apiVersion: cert-manager.io/v1
kind: Issuer
{{ include "wicket.metadata" (list . "-self-signed") }}
spec:
  selfSigned: {}
---
# The key is kept through renewals, so that the new CA certificate vouches for the old one's certificates.
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "wicket.metadata" (list . "-ca") }}
spec:
  isCA: true
  commonName: {{ $name }}-ca
  secretName: {{ $name }}-ca
  duration: 87600h
  privateKey: {algorithm: ECDSA, rotationPolicy: Never}
  issuerRef: {name: {{ $name }}-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
{{ include "wicket.metadata" (list . "-ca") }}
spec:
  ca: {secretName: {{ $name }}-ca}
{{- end }}
{{- end }}
