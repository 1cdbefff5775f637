# A CloudAccount for a real vCenter. docs/vsphere.md says what to prepare.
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
      secretRef: { name: network-plugin, key: manifest.yaml }
    # The manifest of cloud-provider-vsphere. Give it the datacenter ${slipway.region} and a
    # vCenter user that can only read team-a's folder. Exclude ${slipway.apiHost}/32 from the
    # addresses that it gives to Nodes.
    - name: cloud-controller
      secretRef: { name: vsphere-cloud-controller, key: manifest.yaml }
    # The manifest of vsphere-csi-driver. Give it the cluster-id ${slipway.clusterID} and a vCenter
    # user that is limited to team-a's folder and datastore.
    - name: storage-driver
      secretRef: { name: vsphere-storage-driver, key: manifest.yaml }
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
