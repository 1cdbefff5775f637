# A CloudAccount for short-lived clusters. Slipway approves small claims automatically, and
# replaces an unhealthy machine after two minutes.
apiVersion: slipway.dev/v1alpha1
kind: CloudAccount
metadata:
  name: playground
spec:
  provider: AWS
  allowedNamespaces: [playground]
  images:
    - { version: v1.34.3, name: capa-ami-ubuntu-24.04-v1.34.3-* }
  limits:
    - namespaces: ['*']
      clusters: 2
      machines: 8
      autoApprove: true
      autoApproveSize: { instanceTypes: [t3.medium, t3.large], disk: 50Gi }
  operations:
    repairAfterSeconds: 120
    maxRepairsPerDay: 10
    maxUnhealthy: 2
    drainTimeoutSeconds: 600
