# Requests a cluster on AWS with two pools besides the default one. To approve it, run:
#   slipway approve clusterclaim/ml
apiVersion: claim.tmax.io/v1alpha1
kind: ClusterClaim
metadata:
  name: ml
spec:
  clusterName: ml
  version: v1.34.3
  provider: AWS
  masterNum: 1
  workerNum: 1
  providerAwsSpec:
    region: eu-west-1
  workerPools:
    # Only Pods that tolerate the taint run here.
    - name: gpu
      replicas: 1
      labels: { accelerator: a10g }
      taints: [{ key: gpu, effect: NoSchedule }]
      aws: { instanceType: g5.xlarge, diskSize: 100 }
    - name: batch
      replicas: 2
      zones: [eu-west-1a, eu-west-1b]
      aws: { instanceType: m5.large, spot: true }
