apiVersion: extensions.gardener.cloud/v1alpha1
kind: SelfHostedShootExposure
metadata: {name: web, namespace: shoot--shop--web}
spec:
  type: aws
  port: 443
  endpoints:
    - nodeName: control-1
      addresses: [{type: InternalIP, address: control-1.example.com}]
