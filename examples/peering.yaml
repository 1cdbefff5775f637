# Gives member-1 a credential for member-2, and a namespace there in which it may run workloads
# within a quota.
apiVersion: slipway.dev/v1alpha1
kind: Peering
metadata:
  name: member-1-to-member-2
spec:
  consumer: member-1
  provider: member-2
  certificateLifetimeSeconds: 86400
  slices:
    - name: batch
      resources:
        cpu: 2
        memory: 4Gi
        pods: 20
