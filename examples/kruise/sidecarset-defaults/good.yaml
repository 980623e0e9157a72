apiVersion: apps.kruise.io/v1beta1
kind: SidecarSet
metadata:
  name: log-agent
spec:
  selector:
    matchLabels: {logging: enabled}
  containers:
    - name: log-agent
      image: registry.example.com/log-agent:2.1
      imagePullPolicy: IfNotPresent
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      podInjectPolicy: BeforeAppContainer
      upgradeStrategy: {upgradeType: ColdUpgrade}
      shareVolumePolicy: {type: disabled}
  updateStrategy: {type: RollingUpdate, partition: 0, maxUnavailable: 1}
  revisionHistoryLimit: 10
