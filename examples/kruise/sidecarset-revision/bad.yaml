apiVersion: apps/v1
kind: ControllerRevision
metadata:
  name: log-agent-5d8f7c9b4
  namespace: kruise-system
  labels:
    kruise.io/sidecarset-name: log-agent
    apps.kruise.io/sidecarset-custom-version: v2.0
revision: 1
data:
  spec:
    $patch: replace
    containers:
      - name: log-agent
        image: registry.example.com/log-agent:2.0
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
  injectionStrategy:
    revision: {customVersion: v1.9}
