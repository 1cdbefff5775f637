# See what it would do: slipway upgrade plan -f examples/fleet-upgrade.yaml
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
