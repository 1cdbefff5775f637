# Requests a cluster on vSphere. Slipway builds it after an approver runs:
#   slipway approve clusterclaim/lab
# The vCenter, datacenter, datastore, resource pool and template come from the CloudAccount.
apiVersion: claim.tmax.io/v1alpha1
kind: ClusterClaim
metadata:
  name: lab
spec:
  clusterName: lab
  version: v1.34.3
  provider: vSphere
  masterNum: 3
  workerNum: 2
  providerVsphereSpec:
    vcenterKcpIp: 192.0.2.100 # Must be on the machines' subnet, and outside their pool and DHCP.
    vcenterNetwork: VM Network
    podCidr: 10.244.0.0/16
    vcenterCpuNum: 4
    vcenterMemSize: 8192
    vcenterDiskSize: 40
