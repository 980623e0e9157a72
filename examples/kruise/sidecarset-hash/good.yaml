apiVersion: apps.kruise.io/v1beta1
kind: SidecarSet
metadata:
  name: log-agent
  annotations:
    kruise.io/sidecarset-hash: 646f5wd64994866dfdx2dxvv447w9wc8wz2779zd4f5zf5b8vc28bfz8fx428z84
    kruise.io/sidecarset-hash-without-image: w9c7z4dxfd49fv49fz2wbv299f5f5vv6862vv7zx785xf2cfcv4728vx8x5w9df6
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
