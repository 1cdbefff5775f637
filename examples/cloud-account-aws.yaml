# An administrator's account on real AWS. docs/aws.md says what it needs.
# It is open only to team-a, so in a sandbox it changes nothing for other namespaces.
apiVersion: slipway.dev/v1alpha1
kind: CloudAccount
metadata:
  name: aws-production
spec:
  provider: AWS
  allowedNamespaces: [team-a]
  credentialsSecretRef:
    name: aws-production
  images:
    - version: v1.34.3
      name: kubernetes-v1.34.3-*
  externalCloudProvider: true
  addons:
    - name: network-plugin
      secretRef: { name: network-plugin, key: manifest.yaml }
    # cloud-provider-aws, with --cluster-name=${slipway.clusterID} and --configure-cloud-routes=false.
    - name: cloud-controller
      secretRef: { name: aws-cloud-controller, key: manifest.yaml }
    # aws-ebs-csi-driver, with credentials of its own.
    - name: storage-driver
      secretRef: { name: aws-storage-driver, key: manifest.yaml }
    - name: storage-class
      manifest: |
        apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata:
          name: gp3
          annotations: { storageclass.kubernetes.io/is-default-class: "true" }
        provisioner: ebs.csi.aws.com
        volumeBindingMode: WaitForFirstConsumer
        parameters: { type: gp3, encrypted: "true" }
  registration:
    labels: { environment: prod }
  aws:
    allowedCIDRs: [198.51.100.0/24]
    network:
      natGateways: 3
