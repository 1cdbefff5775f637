# Hands the namespace team-a to the team of that name on every cluster, including clusters that
# join later, and limits what the team can use there.
apiVersion: rocket.hextech.io/v1alpha1
kind: Distribution
metadata:
  name: onboard-team-a
  namespace: slipway-system
spec:
  targets:
    all: true
  resource:
    apiVersion: v1
    kind: List
    items:
      - apiVersion: v1
        kind: Namespace
        metadata:
          name: team-a
          labels:
            slipway.dev/tenant: team-a
            pod-security.kubernetes.io/enforce: baseline
      - apiVersion: v1
        kind: ResourceQuota
        metadata:
          name: ceiling
          namespace: team-a
        spec:
          hard: { pods: '50' }
