apiVersion: apps.kruise.io/v1beta1
kind: StatefulSet
metadata: {name: db}
spec:
  selector: {matchLabels: {app: db}}
  volumeClaimUpdateStrategy: {type: OnPodRollingUpdate}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {storageClassName: ssd, accessModes: [ReadWriteOnce], resources: {requests: {storage: 20Gi}}}
  template:
    metadata: {labels: {app: db}}
    spec:
      containers: [{name: db, image: "postgres:17.2"}]
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: ssd}
provisioner: disk.example.com
allowVolumeExpansion: true
