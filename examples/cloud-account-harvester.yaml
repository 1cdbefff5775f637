# A CloudAccount for a real Harvester, with default templates for its claims. docs/harvester.md says
# what to prepare.
# Only the namespace team-a may use it, so applying it to a sandbox affects no other namespace.
apiVersion: slipway.dev/v1alpha1
kind: CloudAccount
metadata:
  name: harvester-production
spec:
  provider: Harvester
  allowedNamespaces: [team-a]
  credentialsSecretRef:
    name: harvester-production
  images:
    - version: v1.34.3
      name: default/ubuntu-2404-kube-v1.34.3
  externalCloudProvider: true
  addons:
    - name: network-plugin
      secretRef: { name: network-plugin, key: manifest.yaml }
    # The manifests of harvester-cloud-provider and harvester-csi-driver. Give the first the flag
    # --cluster-name=${slipway.clusterID}. Both mount Secret kube-system/cloud-config, which Slipway
    # creates because the cluster template below has updateCloudProviderConfig.
    - name: cloud-controller
      secretRef: { name: harvester-cloud-controller, key: manifest.yaml }
    - name: storage-driver
      secretRef: { name: harvester-storage-driver, key: manifest.yaml }
  registration:
    cloudArea: private
  harvester:
    clusterTemplate: production
    masterTemplate: production
    workerTemplate: production
    targetNamespaces: [guests]
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: HarvesterClusterTemplate
metadata:
  namespace: slipway-system
  name: production
spec:
  template:
    spec:
      identitySecret: { namespace: slipway-system, name: harvester-production }
      targetNamespace: guests
      # This pool must be on the network of Harvester's hosts.
      loadBalancerConfig: { ipamType: pool, ipPoolRef: api-servers }
      # This pool is on the VM network. Without the block, the VMs use DHCP.
      vmNetworkConfig:
        ipPoolRef: machines
        gateway: 192.0.2.1
        subnetMask: 255.255.255.0
        dnsServers: [192.0.2.53]
      updateCloudProviderConfig:
        manifestsConfigMapNamespace: slipway-system
        manifestsConfigMapName: harvester-storage-class
        manifestsConfigMapKey: manifests.yaml
        cloudConfigCredentialsSecretName: cloud-config
        cloudConfigCredentialsSecretKey: cloud-config
---
apiVersion: v1
kind: ConfigMap
metadata:
  namespace: slipway-system
  name: harvester-storage-class
  annotations: { slipway.dev/shared-with: team-a }
data:
  manifests.yaml: |
    apiVersion: storage.k8s.io/v1
    kind: StorageClass
    metadata:
      name: harvester
      annotations: { storageclass.kubernetes.io/is-default-class: "true" }
    provisioner: driver.harvesterhci.io
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: HarvesterMachineTemplate
metadata:
  namespace: slipway-system
  name: production
spec:
  template:
    spec:
      cpu: 4
      memory: 8Gi
      sshUser: ubuntu
      sshKeyPair: default/operators
      networks: [default/vlan1]
      volumes:
        - volumeType: image
          volumeSize: 40Gi
