apiVersion: apps.kruise.io/v1beta1
kind: StatefulSet
metadata: {name: db-eu, finalizers: [example.com/backup]}
spec:
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      containers: [{name: db, image: "postgres:17.2"}]
