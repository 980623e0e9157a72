apiVersion: apps.kruise.io/v1beta1
kind: BroadcastJob
metadata: {name: tidy}
spec:
  completionPolicy: {type: Never, ttlSecondsAfterFinished: 60}
  failurePolicy: {type: Ignore}
  template:
    spec:
      containers: [{name: tidy, image: "tidy:2.1"}]
