# Left alone: it belongs to a ReplicaSet.
apiVersion: v1
kind: Pod
metadata:
  name: web-x7k2p
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: web, uid: 6f1d0c52-8a3e-4b77-9d21-c4e5a0b3f918, controller: true}
spec:
  containers:
  - {name: web, image: registry.example.com/web:2.1}
