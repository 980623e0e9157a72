apiVersion: apps.kruise.io/v1alpha1
kind: UnitedDeployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  replicas: 6
  topology:
    subsets:
      - {name: on-demand, maxReplicas: 2}
      - {name: spot}
  template:
    deploymentTemplate:
      metadata: {labels: {app: web}}
      spec:
        template:
          metadata: {labels: {app: web}}
          spec:
            containers: [{name: web, image: "nginx:1.27"}]
