apiVersion: apps.kruise.io/v1beta1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      restartPolicy: OnFailure
      activeDeadlineSeconds: 600
      containers: [{name: agent, image: "fluent-bit:3.2"}]
