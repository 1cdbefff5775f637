# Changes the pools of the cluster from claim-pools.yaml. To approve it, run:
#   slipway approve clusterupdateclaim/ml-pools
apiVersion: claim.tmax.io/v1alpha1
kind: ClusterUpdateClaim
metadata:
  name: ml-pools
spec:
  clusterName: ml
  updatedWorkerPools:
    # The pool keeps its labels, its taints and its instance type.
    - name: gpu
      replicas: 2
    - name: batch
      remove: true
    - name: web
      replicas: 1
      labels: { tier: web }
