apiVersion: core.gardener.cloud/v1beta1
kind: Seed
metadata: {name: eu-1}
spec:
  provider: {type: aws, region: eu-west-1, zones: [eu-west-1a, eu-west-1b]}
  networks: {pods: 10.1.0.0/16, services: 10.2.0.0/16}
  ingress: {domain: ingress.eu-1.example.com, controller: {kind: nginx}}
  dns:
    provider:
      type: aws-route53
      credentialsRef: {apiVersion: v1, kind: Secret, name: dns, namespace: garden}
    internal:
      type: aws-route53
      domain: internal.example.com
      credentialsRef: {apiVersion: v1, kind: Secret, name: dns, namespace: garden}
---
apiVersion: core.gardener.cloud/v1beta1
kind: Shoot
metadata: {name: web, namespace: garden-shop}
spec: {seedName: eu-1}
