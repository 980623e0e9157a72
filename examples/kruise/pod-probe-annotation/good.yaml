apiVersion: apps.kruise.io/v1alpha1
kind: PodProbeMarker
metadata:
  name: game
spec:
  selector: {matchLabels: {app: game}}
  probes:
  - name: idle
    containerName: web
    probe:
      httpGet: {path: /idle, port: 8080, scheme: HTTP}
    podConditionType: example.com/idle
    markerPolicy:
    - {state: Succeeded, labels: {idle: "true"}}
---
# Left alone: the marker does not select it.
apiVersion: v1
kind: Pod
metadata:
  name: lobby-0
  labels: {app: lobby}
spec:
  containers:
  - {name: web, image: registry.example.com/web:2.1}
