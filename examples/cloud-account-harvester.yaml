# A CloudAccount for a real Harvester, with default templates for its claims. docs/harvester.md says
# what to prepare. Its charts have not been run with Slipway.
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
      targetNamespace: kube-system
      source:
        helm:
          repo: https://helm.cilium.io
          chart: cilium
          version: 1.19.6
          releaseName: cilium
          values:
            ipam:
              operator:
                clusterPoolIPv4PodCIDRList: ['${slipway.podCIDR}']
            # The chart makes Hubble's certificates while it is rendered, and nothing would renew them.
            hubble: { enabled: false }
    # This chart and the next mount Secret kube-system/cloud-config. Slipway creates it, because the
    # cluster template below has updateCloudProviderConfig.
    - name: cloud-controller
      targetNamespace: kube-system
      source:
        helm:
          repo: https://charts.harvesterhci.io
          chart: harvester-cloud-provider
          version: 0.2.15
          releaseName: harvester-cloud-provider
          values:
            cloudConfigPath: ''
            cloudConfig: { secretName: cloud-config, secretKey: cloud-provider-config }
            global:
              cattle:
                clusterName: ${slipway.clusterID}
            # It must run before the nodes are Ready.
            tolerations: [{ operator: Exists, effect: NoSchedule }]
    # The chart also has the default StorageClass.
    - name: storage-driver
      targetNamespace: kube-system
      source:
        helm:
          repo: https://charts.harvesterhci.io
          chart: harvester-csi-driver
          version: 0.1.30
          releaseName: harvester-csi-driver
          values:
            cloudConfig: { secretName: cloud-config }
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
        manifestsConfigMapName: harvester-cloud-config
        manifestsConfigMapKey: manifests.yaml
        cloudConfigCredentialsSecretName: cloud-config
        # The storage driver reads exactly this key.
        cloudConfigCredentialsSecretKey: cloud-provider-config
---
apiVersion: v1
kind: ConfigMap
metadata:
  namespace: slipway-system
  name: harvester-cloud-config
  annotations: { slipway.dev/shared-with: team-a }
data:
  manifests.yaml: |
    apiVersion: v1
    kind: Secret
    metadata: { namespace: kube-system, name: cloud-config }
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
