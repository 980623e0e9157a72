apiVersion: apps.kruise.io/v1alpha1
kind: CloneSet
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  replicas: 1
  revisionHistoryLimit: 10
  updateStrategy: {type: ReCreate, partition: 0, maxUnavailable: 20%, maxSurge: 0}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: web, image: "nginx:1.27"}]
