apiVersion: apps.kruise.io/v1alpha1
kind: CloneSet
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  updateStrategy:
    priorityStrategy:
      weightPriority:
        - {weight: 150, matchSelector: {matchLabels: {tier: canary}}}
        - {weight: 10, matchSelector: {}}
      orderPriority: [{orderedKey: zone}]
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: web, image: "nginx:1.27"}]
