# A CloudAccount for a real vCenter. docs/vsphere.md says what to prepare.
# Its charts have not been run with Slipway.
# Only the namespace team-a may use it, so applying it to a sandbox affects no other namespace.
apiVersion: slipway.dev/v1alpha1
kind: CloudAccount
metadata:
  name: vsphere-production
spec:
  provider: vSphere
  allowedNamespaces: [team-a]
  credentialsSecretRef:
    name: vsphere-production
  images:
    - version: v1.34.3
      name: ubuntu-2404-kube-v1.34.3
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
    # The manifest of Secret kube-system/vsphere-cloud-secret, with a vCenter user that can only read.
    - name: cloud-controller-login
      secretRef: { name: vsphere-cloud-controller-login, key: manifest.yaml }
    # The configuration that this version of the chart writes cannot exclude the API server's address.
    - name: cloud-controller-config
      targetNamespace: kube-system
      manifest: |
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: cloud-config
        data:
          vsphere.conf: |
            global:
              port: 443
              # The SHA-1 digest of vCenter's certificate.
              thumbprint: "00:00:00:00:00:00:00:00:00:00:00:00:00:00:00:00:00:00:00:00"
              secretName: vsphere-cloud-secret
              secretNamespace: kube-system
            vcenter:
              vcenter.example.invalid:
                server: vcenter.example.invalid
                datacenters: ["${slipway.region}"]
            nodes:
              excludeInternalNetworkSubnetCidr: ${slipway.apiHost}/32
              excludeExternalNetworkSubnetCidr: ${slipway.apiHost}/32
    - name: cloud-controller
      targetNamespace: kube-system
      source:
        helm:
          repo: https://kubernetes.github.io/cloud-provider-vsphere
          chart: vsphere-cpi
          # The minor version of the oldest entry in spec.images.
          version: 1.34.0
          releaseName: vsphere-cpi
          values:
            config: { enabled: false, name: cloud-config }
            daemonset:
              # It must run before the nodes are Ready.
              tolerations: [{ operator: Exists }]
    # The driver's authors publish no chart. This one is the community's.
    - name: storage-driver
      targetNamespace: vmware-system-csi
      source:
        helm:
          repo: https://vsphere-tmm.github.io/helm-charts
          chart: vsphere-csi
          version: 3.8.0
          releaseName: vsphere-csi
          values:
            global:
              config:
                global:
                  cluster-id: ${slipway.clusterID}
                  insecure-flag: false
                  # The SHA-1 digest of vCenter's certificate.
                  thumbprint: '00:00:00:00:00:00:00:00:00:00:00:00:00:00:00:00:00:00:00:00'
                vcenter:
                  vcenter.example.invalid:
                    # A user that is limited to team-a's folder and datastore.
                    user: team-a-storage@vsphere.local
                    datacenters: ['${slipway.region}']
          valuesFrom:
            - kind: Secret
              name: vsphere-storage-login
              valuesKey: password
              targetPath: global.config.vcenter.vcenter\.example\.invalid.password
    - name: storage-class
      manifest: |
        apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata:
          name: vsphere
          annotations: { storageclass.kubernetes.io/is-default-class: "true" }
        provisioner: csi.vsphere.vmware.com
  registration:
    cloudArea: private
  vsphere:
    server: vcenter.example.invalid
    # The SHA-256 digest of vCenter's certificate.
    thumbprint: '0000000000000000000000000000000000000000000000000000000000000000'
    datacenter: DC1
    datastore: datastore1
    resourcePool: cluster-1/Resources
    apiAddressRanges: [192.0.2.96/27]
    # Without a pool, machines use DHCP, and a master whose lease changes stops working.
    addressPools:
      - subnet: 192.0.2.0/24
        ranges: [{ start: 192.0.2.128, end: 192.0.2.250 }]
        gateway: 192.0.2.1
        dnsServers: [192.0.2.2]
