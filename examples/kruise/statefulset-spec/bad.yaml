apiVersion: apps.kruise.io/v1beta1
kind: StatefulSet
metadata: {name: db}
spec:
  selector: {matchLabels: {app: db}}
  reserveOrdinals: [1, 5-3]
  scaleStrategy: {maxUnavailable: 3}
  persistentVolumeClaimRetentionPolicy: {whenScaled: Keep}
  template:
    metadata: {labels: {app: db}}
    spec:
      containers: [{name: db, image: "postgres:17.2"}]
