# Lets Distributions in the namespace team-a fetch from every Git repository under one URL.
# docs/repositories.md says how to create the Secret.
apiVersion: slipway.dev/v1alpha1
kind: Repository
metadata:
  name: team-a-git
spec:
  url: https://git.example.invalid/team-a
  secretRef:
    name: team-a-git
  allowedNamespaces: [team-a]
