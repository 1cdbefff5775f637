# A cluster on vSphere. It is built once someone runs: slipway approve clusterclaim/lab
# The vCenter, datacenter, datastore, resource pool and template are the account's.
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
    vcenterKcpIp: 192.0.2.100 # On the machines' subnet, and outside DHCP.
    vcenterNetwork: VM Network
    podCidr: 10.244.0.0/16
    vcenterCpuNum: 4
    vcenterMemSize: 8192
    vcenterDiskSize: 40
