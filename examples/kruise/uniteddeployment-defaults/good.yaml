apiVersion: apps.kruise.io/v1alpha1
kind: UnitedDeployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  replicas: 6
  revisionHistoryLimit: 10
  updateStrategy: {type: Manual, manualUpdate: {}}
  topology:
    subsets:
      - {name: on-demand, minReplicas: 0, maxReplicas: 2}
      - {name: spot, minReplicas: 0}
  template:
    deploymentTemplate:
      metadata: {labels: {app: web}}
      spec:
        template:
          metadata: {labels: {app: web}}
          spec:
            containers: [{name: web, image: "nginx:1.27"}]
