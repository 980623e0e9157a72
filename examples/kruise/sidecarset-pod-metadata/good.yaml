apiVersion: v1
kind: ConfigMap
metadata:
  name: kruise-configuration
  namespace: kruise-system
data:
  SidecarSet_PatchPodMetadata_WhiteList: |
    {"rules": [{"allowedAnnotationKeyExprs": ["^log[.]example[.]com/"]}]}
---
apiVersion: apps.kruise.io/v1beta1
kind: SidecarSet
metadata:
  name: log-agent
spec:
  selector:
    matchLabels: {logging: enabled}
  containers:
    - name: log-agent
      image: registry.example.com/log-agent:2.1
  patchPodMetadata:
    - annotations: {log.example.com/format: json}
    - annotations: {log.example.com/level: info}
      patchPolicy: Overwrite
