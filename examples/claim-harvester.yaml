# Requests a cluster on Harvester. Slipway builds it after an approver runs:
#   slipway approve clusterclaim/edge
# The first three documents are the claim's templates. A claim that names no templates uses those
# of its CloudAccount, and does not need them.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: HarvesterClusterTemplate
metadata:
  name: edge
spec:
  template:
    spec:
      identitySecret: # This is the Secret in the account's credentialsSecretRef.
        namespace: slipway-system
        name: harvester-credentials
      targetNamespace: default
      loadBalancerConfig:
        ipamType: pool
        ipPoolRef: sandbox
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: HarvesterMachineTemplate
metadata:
  name: edge-master
spec:
  template:
    spec:
      cpu: 2
      memory: 4Gi
      sshUser: ubuntu
      sshKeyPair: sandbox
      networks: [vlan1]
      volumes:
        - volumeType: image # Without an imageName, this gets the account's image for the version.
          volumeSize: 40Gi
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: HarvesterMachineTemplate
metadata:
  name: edge-worker
spec:
  template:
    spec:
      cpu: 4
      memory: 8Gi
      sshUser: ubuntu
      sshKeyPair: sandbox
      networks: [vlan1, vlan2]
      volumes:
        - volumeType: image
          volumeSize: 40Gi
        - volumeType: storageClass
          storageClass: harvester-longhorn
          volumeSize: 100Gi
---
apiVersion: claim.tmax.io/v1alpha1
kind: ClusterClaim
metadata:
  name: edge
spec:
  clusterName: edge
  version: v1.34.3
  provider: Harvester
  masterNum: 1
  workerNum: 2
  providerHarvesterSpec:
    clusterTemplate: edge
    masterTemplate: edge-master
    workerTemplate: edge-worker
