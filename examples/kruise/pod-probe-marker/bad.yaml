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
      httpGet: {path: /idle, port: 8080, host: 10.0.0.1}
    podConditionType: Ready
    markerPolicy:
    - {state: "True", labels: {idle: "true"}}
