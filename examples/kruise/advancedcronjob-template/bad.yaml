apiVersion: apps.kruise.io/v1beta1
kind: AdvancedCronJob
metadata: {name: tidy}
spec:
  schedule: "@daily"
  template:
    jobTemplate:
      spec:
        backofLimit: 2
        template:
          spec:
            restartPolicy: Never
            containers: [{name: tidy, image: "tidy:2.1"}]
    imageListPullJobTemplate:
      spec: {images: ["tidy:2.1"]}
