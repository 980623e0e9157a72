apiVersion: extensions.gardener.cloud/v1alpha1
kind: Network
metadata: {name: web, namespace: shoot--shop--web}
spec:
  type: calico
  podCIDR: 100.96.0.0/11
  serviceCIDR: 100.64.0.0/13
