# An administrator's account on real AWS. docs/aws.md says what it needs.
# It is open only to team-a, so in a sandbox it changes nothing for other namespaces.
apiVersion: slipway.dev/v1alpha1
kind: CloudAccount
metadata:
  name: aws-production
spec:
  provider: AWS
  allowedNamespaces: [team-a]
  credentialsSecretRef:
    name: aws-production
  images:
    - version: v1.34.3
      name: kubernetes-v1.34.3-*
  addons:
    - name: network-plugin
      secretRef:
        name: network-plugin
        key: manifest.yaml
  registration:
    labels: { environment: prod }
  aws:
    allowedCIDRs: [198.51.100.0/24]
    network:
      natGateways: 3
