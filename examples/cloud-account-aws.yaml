# A CloudAccount for real AWS, with two settings added to the one from:
#   slipway account init aws -n team-a --name aws-production --to aws-production
# That command also prints how to create the instance profiles and Secrets that are named here.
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
      name: capa-ami-ubuntu-24.04-v1.34.3-*
      owner: self
  externalCloudProvider: true
  addons:
    - name: network-plugin
      secretRef: { name: aws-production-network-plugin, key: manifest.yaml }
    - name: cloud-controller
      secretRef: { name: aws-production-cloud-controller, key: manifest.yaml }
    - name: storage-key
      secretRef: { name: aws-production-storage-key, key: manifest.yaml }
    - name: storage-driver
      secretRef: { name: aws-production-storage-driver, key: manifest.yaml }
    - name: storage-class
      manifest: |
        apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata:
          name: gp3
          annotations:
            storageclass.kubernetes.io/is-default-class: "true"
        provisioner: ebs.csi.aws.com
        volumeBindingMode: WaitForFirstConsumer
        allowVolumeExpansion: true
        parameters:
          type: gp3
          encrypted: "true"
  registration:
    labels: { environment: prod }
  aws:
    instanceProfiles:
      master: slipway-aws-production-master
      worker: slipway-aws-production-worker
    # Put the public addresses of your hub and your people here.
    allowedCIDRs: [198.51.100.0/24]
