# Delivers a Namespace and its ResourceQuota to two named clusters. A Namespace is cluster-scoped,
# so this Distribution is in an administrative namespace.
apiVersion: rocket.hextech.io/v1alpha1
kind: Distribution
metadata:
  name: monitoring
  namespace: slipway-system
spec:
  targets:
    includedClusters:
      list:
        - name: member-1
        - name: member-2
  resource:
    apiVersion: v1
    kind: List
    items:
      - apiVersion: v1
        kind: Namespace
        metadata:
          name: monitoring
      - apiVersion: v1
        kind: ResourceQuota
        metadata:
          name: ceiling
          namespace: monitoring
        spec:
          hard: { pods: '20' }
