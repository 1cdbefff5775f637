# A CloudAccount whose clusters are backed up to an S3-compatible store. docs/backups.md says what to prepare.
# Only the namespace team-a may use it, so applying it to a sandbox affects no other namespace.
apiVersion: slipway.dev/v1alpha1
kind: CloudAccount
metadata:
  name: harvester-backed-up
spec:
  provider: Harvester
  allowedNamespaces: [team-a]
  credentialsSecretRef:
    name: harvester-production
  # A real account also needs images, templates and add-ons. See cloud-account-harvester.yaml.
  backups:
    bucket: cluster-backups
    endpoint: https://s3.example.invalid
    # Its keys are AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.
    credentialsSecretRef:
      name: backup-store
    # Two weeks of snapshots.
    schedule: 6h
    retention: 56
