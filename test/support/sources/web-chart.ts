// A small chart with a Deployment and a ConfigMap, both named after the release.
const DEPLOYMENT = `apiVersion: apps/v1
kind: Deployment
metadata: { name: {{ .Release.Name }} }
spec:
  replicas: {{ .Values.replicas }}
  selector: { matchLabels: { app: {{ .Release.Name }} } }
  template:
    metadata: { labels: { app: {{ .Release.Name }} } }
    spec:
      containers:
        - name: web
          image: {{ .Values.image | default (printf "shop:%s" .Chart.Version) }}
          imagePullPolicy: {{ .Values.pullPolicy }}
`;

const CONFIG_MAP = `apiVersion: v1
kind: ConfigMap
metadata: { name: {{ .Release.Name }} }
data:
  chart: {{ .Chart.Version | quote }}
  kubernetes: {{ .Capabilities.KubeVersion.Version | quote }}
  servesDeployments: {{ .Capabilities.APIVersions.Has "apps/v1/Deployment" | quote }}
  isUpgrade: {{ .Release.IsUpgrade | quote }}
  {{- range $key, $value := .Values.settings }}
  {{ $key }}: {{ $value | quote }}
  {{- end }}
{{- if .Values.refuse }}{{ fail (printf "cannot use %s" .Values.refuse) }}{{ end }}
{{- range .Values.extraMaps }}
---
apiVersion: v1
kind: ConfigMap
metadata: { name: {{ . }} }
{{- end }}
`;

export const webChart = (version = '1.0.0', files = {}) => ({
  'Chart.yaml': `apiVersion: v2\nname: web\nversion: ${version}\n`,
  'values.yaml': 'replicas: 1\npullPolicy: IfNotPresent\nsettings: {}\n',
  'templates/deployment.yaml': DEPLOYMENT,
  'templates/config-map.yaml': CONFIG_MAP,
  ...files,
});
