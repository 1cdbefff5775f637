# Requests a cluster on AWS. Slipway builds it after an approver runs:
#   slipway approve clusterclaim/dev
apiVersion: claim.tmax.io/v1alpha1
kind: ClusterClaim
metadata:
  name: dev
spec:
  clusterName: dev
  version: v1.34.3
  provider: AWS
  masterNum: 1
  workerNum: 2
  providerAwsSpec:
    region: eu-west-1
    workerType: m5.large
    workerDiskSize: 50
