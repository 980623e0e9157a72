apiVersion: apps.kruise.io/v1alpha1
kind: EphemeralJob
metadata: {name: debug}
spec:
  selector: {matchLabels: {app: web}}
  template:
    ephemeralContainers:
      - name: debug
        image: tools/shell:3
        imagePullPolicy: IfNotPresent
        comand: [sh]
        ports: [{containerPort: 8080, protocol: TCP}]
