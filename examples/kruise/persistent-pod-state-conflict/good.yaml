apiVersion: apps.kruise.io/v1alpha1
kind: PersistentPodState
metadata:
  name: db
spec:
  targetRef: {apiVersion: apps/v1, kind: StatefulSet, name: db}
  requiredPersistentTopology:
    nodeTopologyKeys: [topology.kubernetes.io/zone]
---
apiVersion: apps.kruise.io/v1alpha1
kind: PersistentPodState
metadata:
  name: cache
spec:
  targetRef: {apiVersion: apps/v1, kind: StatefulSet, name: cache}
  preferredPersistentTopology:
  - weight: 100
    preference: {nodeTopologyKeys: [kubernetes.io/hostname]}
