apiVersion: apps.kruise.io/v1alpha1
kind: UnitedDeployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  replicas: 6
  topology:
    subsets:
      - {name: zone-a}
      - {name: zone-b}
  template:
    deploymentTemplate:
      metadata: {labels: {app: web}}
      spec:
        minReadySeconds: 10
        template:
          metadata: {labels: {app: web}}
          spec:
            containers: [{name: web, image: "nginx:1.27"}]
