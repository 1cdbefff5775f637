# A CloudAccount for real AWS. docs/aws.md says what to prepare.
# Only the namespace team-a may use it, so applying it to a sandbox affects no other namespace.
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
    # The manifest of cloud-provider-aws. Give it the flags --cluster-name=${slipway.clusterID} and
    # --configure-cloud-routes=false.
    - name: cloud-controller
      secretRef: { name: aws-cloud-controller, key: manifest.yaml }
    # The manifest of aws-ebs-csi-driver. Give it credentials for team-a alone, with the policy
    # docs/aws/storage-policy.json, and the flag
    # --extra-tags=slipway.dev/cluster=${slipway.namespace}/${slipway.clusterName}.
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
