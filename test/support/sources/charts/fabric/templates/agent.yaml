apiVersion: fabric.example.com/v1
kind: Pool
metadata:
  name: {{ .Release.Name }}
spec:
  cidr: {{ required "podCIDR is required" .Values.podCIDR }}
  note: {{ .Values.note | quote }}
  chartVersion: {{ .Chart.Version }}
  kubeVersion: {{ .Capabilities.KubeVersion.Version }}
  isUpgrade: {{ .Release.IsUpgrade }}
  seesJobs: {{ .Capabilities.APIVersions.Has "batch/v1/Job" }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ .Release.Name }}
spec:
  selector:
    matchLabels: { app: {{ .Release.Name }} }
  template:
    metadata:
      labels: { app: {{ .Release.Name }} }
    spec:
      hostNetwork: {{ .Values.hostNetwork }}
      containers: [{ name: agent, image: 'example.invalid/fabric:{{ .Chart.Version }}' }]
