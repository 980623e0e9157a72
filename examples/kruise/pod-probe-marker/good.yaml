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
