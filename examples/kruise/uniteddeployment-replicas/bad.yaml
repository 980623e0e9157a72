apiVersion: apps.kruise.io/v1alpha1
kind: UnitedDeployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  replicas: 5
  topology:
    subsets:
      - {name: zone-a, replicas: 50%}
      - {name: zone-b, replicas: 50%}
  template:
    deploymentTemplate:
      metadata: {labels: {app: web}}
      spec:
        template:
          metadata: {labels: {app: web}}
          spec:
            containers: [{name: web, image: "nginx:1.27"}]
