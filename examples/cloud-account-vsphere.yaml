# An administrator's account on a real vCenter. docs/vsphere.md says what it needs.
# It is open only to team-a, so in a sandbox it changes nothing for other namespaces.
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
    # cloud-provider-vsphere, for datacenter ${slipway.region} and with a read-only user.
    - name: cloud-controller
      secretRef: { name: vsphere-cloud-controller, key: manifest.yaml }
    # vsphere-csi-driver, with cluster-id ${slipway.clusterID} and a user of its own.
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
    thumbprint: '0000000000000000000000000000000000000000000000000000000000000000' # SHA-256 of its certificate.
    datacenter: DC1
    datastore: datastore1
    resourcePool: cluster-1/Resources
    apiAddressRanges: [192.0.2.96/27]
