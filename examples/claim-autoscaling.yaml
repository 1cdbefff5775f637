# Requests a cluster with a pool of GPU machines that exist only while Pods need them.
# The hub needs "slipway install --autoscaling". docs/autoscaling.md has the details.
apiVersion: claim.tmax.io/v1alpha1
kind: ClusterClaim
metadata:
  name: training
spec:
  clusterName: training
  version: v1.34.3
  provider: AWS
  masterNum: 1
  workerNum: 1
  providerAwsSpec:
    region: eu-west-1
  workerPools:
    - name: gpu
      autoscale: { min: 0, max: 4 }
      # With this label, the autoscaler waits for a new Node's GPUs before it asks for another Node.
      labels: { cluster-api/accelerator: a10g }
      taints: [{ key: gpu, effect: NoSchedule }]
      aws: { instanceType: g5.xlarge, diskSize: 100 }
