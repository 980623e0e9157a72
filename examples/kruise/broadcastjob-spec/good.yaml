apiVersion: apps.kruise.io/v1beta1
kind: BroadcastJob
metadata: {name: tidy}
spec:
  completionPolicy: {type: Always, ttlSecondsAfterFinished: 60}
  failurePolicy: {type: Continue}
  template:
    spec:
      restartPolicy: Never
      containers: [{name: tidy, image: "tidy:2.1"}]
