apiVersion: apps.kruise.io/v1alpha1
kind: PersistentPodState
metadata:
  name: db
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: db}
  preferredPersistentTopology:
  - weight: 500
    preference: {nodeTopologyKeys: [kubernetes.io/hostname]}
