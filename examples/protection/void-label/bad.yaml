apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels: {policy.kruise.io/delete-protection: Allways}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: orders
  namespace: shop
  labels: {policy.kruise.io/delete-protection: Cascading}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 10Gi}}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  namespace: shop
  annotations: {policy.kruise.io/delete-protection: Always}
  labels: {policy.kruise.io/deletion-protection: Always}
