apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels: {policy.kruise.io/delete-protection: Always}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: orders
  namespace: shop
  labels: {policy.kruise.io/delete-protection: Always}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 10Gi}}
