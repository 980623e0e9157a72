apiVersion: core.gardener.cloud/v1beta1
kind: Seed
metadata: {name: eu-1}
spec:
  provider: {type: aws, zones: [eu-west-1a, eu-west-1a]}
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
  resources:
    - name: audit
      resourceRef: {apiVersion: v1, kind: Service, name: audit}
