# Grows the cluster of claim-aws.yaml. Approve it with: slipway approve clusterupdateclaim/dev-grow
apiVersion: claim.tmax.io/v1alpha1
kind: ClusterUpdateClaim
metadata:
  name: dev-grow
spec:
  clusterName: dev
  updatedMasterNum: 3
  updatedWorkerNum: 3
