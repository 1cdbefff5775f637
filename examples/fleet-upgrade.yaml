# Upgrades the staging clusters first. After a day and an approval, it upgrades the others, a
# quarter at a time. To see the plan without changing anything, run:
#   slipway upgrade plan -f examples/fleet-upgrade.yaml
apiVersion: slipway.dev/v1alpha1
kind: FleetUpgrade
metadata:
  name: winter
spec:
  version: v1.34.3
  stages:
    - name: canary
      clusters:
        matchLabels: { slipway.dev/environment: staging }
      soakSeconds: 86400
    - name: fleet
      maxConcurrent: 25%
      requireApproval: true
  timeZone: Europe/Oslo
  windows:
    - { days: [Mon, Tue, Wed, Thu], start: '22:00', end: '04:00' }
