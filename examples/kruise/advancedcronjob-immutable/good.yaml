apiVersion: apps.kruise.io/v1beta1
kind: AdvancedCronJob
metadata: {name: tidy}
spec:
  schedule: "@hourly"
  template:
    jobTemplate:
      spec:
        template:
          spec:
            restartPolicy: Never
            dnsPolicy: ClusterFirst
            schedulerName: default-scheduler
            securityContext: {}
            terminationGracePeriodSeconds: 30
            containers:
              - name: tidy
                image: tidy:2.1
                imagePullPolicy: Always
                terminationMessagePath: /dev/termination-log
                terminationMessagePolicy: File
