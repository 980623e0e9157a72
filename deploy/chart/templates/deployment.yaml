{{- $name := include "wicket.name" . -}}
{{- $mountedSecret := include "wicket.mountedSecret" . -}}
{{- if contains "." $name }}{{ fail "the release's name must have no dot, since wicket's Service is named after it" }}{{ end -}}
{{- if eq (int .Values.ports.webhook) (int .Values.ports.ops) }}{{ fail "ports.webhook and ports.ops must differ" }}{{ end -}}
apiVersion: apps/v1
kind: Deployment
{{ include "wicket.metadata" (list . "") }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      {{- include "wicket.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "wicket.selector" . | nindent 8 }}
        {{- with .Values.podLabels }}{{ toYaml . | nindent 8 }}{{ end }}
      {{- $annotations := deepCopy (.Values.podAnnotations | default dict) }}
      {{- with .Values.certificates.clientCA }}
        {{- /* wicket reads the client CA only at start, so a new one must restart the pods. */}}
        {{- $_ := set $annotations "wicket.internal/client-ca" (sha256sum .) }}
      {{- end }}
      {{- with $annotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ $name }}
      priorityClassName: {{ .Values.priorityClassName | default $name }}
      terminationGracePeriodSeconds: {{ add .Values.shutdownDelaySeconds 25 }}
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      {{- end }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- with .Values.nodeSelector }}
      nodeSelector: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.tolerations }}
      tolerations: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- /* Zones get an anti-affinity: on nodes with no zone label, a spread constraint would turn off the one by host too. */}}
      {{- $replicas := dict "matchLabels" (include "wicket.selector" . | fromYaml) }}
      {{- $zones := dict "weight" 50 "podAffinityTerm" (dict "topologyKey" "topology.kubernetes.io/zone" "labelSelector" $replicas) }}
      {{- $apart := dict "podAntiAffinity" (dict "preferredDuringSchedulingIgnoredDuringExecution" (list $zones)) }}
      affinity: {{- merge (deepCopy (.Values.affinity | default dict)) $apart | toYaml | nindent 8 }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              {{- include "wicket.selector" . | nindent 14 }}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: wicket
          {{- with .Values.image }}
          {{- $version := printf ":%s" (.tag | default $.Chart.AppVersion) }}
          {{- if .digest }}
            {{- $version = printf "@%s" .digest }}
          {{- end }}
          image: {{ list .registry .repository | compact | join "/" }}{{ $version }}
          imagePullPolicy: {{ .pullPolicy }}
          {{- end }}
          args:
            - serve
            - --listen={{ .Values.bindAddress }}:{{ .Values.ports.webhook }}
            - --ops-listen={{ .Values.bindAddress }}:{{ .Values.ports.ops }}
            - --name={{ $name }}
            - --namespace={{ .Release.Namespace }}
            - --config=/etc/wicket/config/config.yaml
            - {{ printf "--feature-gates=%s" (.Values.featureGates | default "") | quote }}
            {{- with .Values.kruiseVersion }}
            - {{ printf "--kruise-version=%v" . | quote }}
            {{- end }}
            - --shutdown-delay={{ .Values.shutdownDelaySeconds }}s
            - --log-level={{ .Values.logLevel }}
            {{- if $mountedSecret }}
            - --tls-cert=/etc/wicket/tls/tls.crt
            - --tls-key=/etc/wicket/tls/tls.key
            {{- else }}
            - --cert-secret={{ $name }}-tls
            - --dns-name={{ $name }}-conversion.{{ .Release.Namespace }}.svc
            {{- end }}
            {{- if .Values.certificates.clientCA }}
            - --client-ca=/etc/wicket/config/client-ca.crt
            {{- end }}
          ports:
            - {name: webhook, containerPort: {{ .Values.ports.webhook }}}
            - {name: ops, containerPort: {{ .Values.ports.ops }}}
          readinessProbe:
            httpGet: {path: /readyz, port: ops}
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: ops}
            timeoutSeconds: 5
            failureThreshold: 6
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/wicket/config, readOnly: true}
            {{- if $mountedSecret }}
            - {name: tls, mountPath: /etc/wicket/tls, readOnly: true}
            {{- end }}
      volumes:
        - {name: config, configMap: {name: {{ $name }}}}
        {{- with $mountedSecret }}
        - {name: tls, secret: {secretName: {{ quote . }}}}
        {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "wicket.metadata" (list . "") }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "wicket.selector" . | nindent 6 }}
{{- if not .Values.priorityClassName }}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
{{ include "wicket.clusterMetadata" (list . "") }}
value: 1000000000
description: Requests to the API server wait for wicket's pods.
{{- end }}
