# Grows the cluster from claim-aws.yaml to three masters and three workers. To approve it, run:
#   slipway approve clusterupdateclaim/dev-grow
apiVersion: claim.tmax.io/v1alpha1
kind: ClusterUpdateClaim
metadata:
  name: dev-grow
spec:
  clusterName: dev
  updatedMasterNum: 3
  updatedWorkerNum: 3
