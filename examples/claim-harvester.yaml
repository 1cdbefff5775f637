# A cluster on Harvester. It is built once someone runs: slipway approve clusterclaim/edge
# A claim that names no templates gets its account's, and needs none of the first three documents.
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: HarvesterClusterTemplate
metadata:
  name: edge
spec:
  template:
    spec:
      identitySecret: # The account's own Secret.
        namespace: slipway-system
        name: harvester-credentials
      targetNamespace: default
      loadBalancerConfig:
        ipamType: pool
        ipPoolRef: sandbox
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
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
        - volumeType: image # With no imageName, the account's image for the claimed version.
          volumeSize: 40Gi
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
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
