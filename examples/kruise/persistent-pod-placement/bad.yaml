apiVersion: apps.kruise.io/v1alpha1
kind: PersistentPodState
metadata:
  name: db
spec:
  targetRef: {apiVersion: apps/v1, kind: StatefulSet, name: db}
  requiredPersistentTopology:
    nodeTopologyKeys: [topology.kubernetes.io/zone]
status:
  observedGeneration: 1
  podStates:
    db-0: {nodeTopologyLabels: {topology.kubernetes.io/zone: east}}
---
# Is sent back to the zone east.
apiVersion: v1
kind: Pod
metadata:
  name: db-0
  ownerReferences:
  - {apiVersion: apps/v1, kind: StatefulSet, name: db, uid: 6f1d0c52-8a3e-4b77-9d21-c4e5a0b3f918, controller: true}
spec:
  containers:
  - {name: db, image: registry.example.com/db:17}
