apiVersion: apps.kruise.io/v1beta1
kind: StatefulSet
metadata: {name: db}
spec:
  selector: {matchLabels: {app: db}}
  reserveOrdinals: [1, 3-5]
  podManagementPolicy: Parallel
  scaleStrategy: {maxUnavailable: 3}
  persistentVolumeClaimRetentionPolicy: {whenScaled: Retain}
  template:
    metadata: {labels: {app: db}}
    spec:
      containers: [{name: db, image: "postgres:17.2"}]
