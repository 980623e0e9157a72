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
        terminationMessagePolicy: File
        command: [sh]
