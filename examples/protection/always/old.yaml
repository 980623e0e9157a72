apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: orders
  namespace: shop
  labels: {policy.kruise.io/delete-protection: Always}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 10Gi}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: cache
  namespace: shop
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 10Gi}}
