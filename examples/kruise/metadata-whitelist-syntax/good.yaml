apiVersion: v1
kind: ConfigMap
metadata:
  name: kruise-configuration
  namespace: kruise-system
data:
  SidecarSet_PatchPodMetadata_WhiteList: |
    {"rules": [{"allowedAnnotationKeyExprs": ["^log[.]example[.]com/"]}]}
