apiVersion: apps.kruise.io/v1beta1
kind: BroadcastJob
metadata: {name: tidy}
spec:
  parallelism: 10%
  completionPolicy: {type: Always}
  failurePolicy: {type: Continue}
  template:
    spec:
      restartPolicy: Never
      containers: [{name: tidy, image: "tidy:2.1"}]
