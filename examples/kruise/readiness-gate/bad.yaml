# Gets the gate: a Kruise workload owns it.
apiVersion: v1
kind: Pod
metadata:
  name: web-x7k2p
  ownerReferences:
  - {apiVersion: apps.kruise.io/v1alpha1, kind: CloneSet, name: web, uid: 6f1d0c52-8a3e-4b77-9d21-c4e5a0b3f918, controller: true}
spec:
  containers:
  - {name: web, image: registry.example.com/web:2.1}
