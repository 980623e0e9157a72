apiVersion: apps.kruise.io/v1beta1
kind: AdvancedCronJob
metadata: {name: tidy}
spec:
  schedule: "@daily"
  template:
    jobTemplate:
      spec:
        template:
          spec:
            restartPolicy: Never
            containers: [{name: tidy, image: "tidy:2.2"}]
