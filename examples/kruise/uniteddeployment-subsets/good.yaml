apiVersion: apps.kruise.io/v1alpha1
kind: UnitedDeployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  replicas: 6
  updateStrategy: {manualUpdate: {partitions: {zone-a: 1}}}
  topology:
    subsets:
      - name: zone-a
        nodeSelectorTerm:
          matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [eu-1a]}]
      - {name: other, patch: {metadata: {labels: {pool: other}}}}
  template:
    deploymentTemplate:
      metadata: {labels: {app: web}}
      spec:
        template:
          metadata: {labels: {app: web}}
          spec:
            containers: [{name: web, image: "nginx:1.27"}]
