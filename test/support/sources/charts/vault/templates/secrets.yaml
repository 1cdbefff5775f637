{{- $live := lookup "v1" "Secret" .Release.Namespace (printf "%s-auth" .Release.Name) }}
{{- $password := .Values.password }}
{{- if and (not $password) $live }}
{{- $password = $live.data.password | b64dec }}
{{- end }}
{{- $password = $password | default (randAlphaNum 24) }}
{{- $host := printf "%s.%s.svc" .Release.Name .Release.Namespace }}
{{- $ca := genCA (printf "%s-ca" .Release.Name) 3650 }}
{{- $certificate := genSignedCert $host nil (prepend .Values.altNames $host) 365 $ca }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}-auth
data:
  password: {{ $password | b64enc }}
  {{- with .Values.basicAuthUser }}
  htpasswd: {{ htpasswd . $password | b64enc }}
  {{- end }}
stringData:
  url: {{ printf "postgres://%s:%s@%s/vault" .Values.database.user $password .Values.database.host | quote }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}-tls
type: kubernetes.io/tls
data:
  ca.crt: {{ $ca.Cert | b64enc }}
  tls.crt: {{ $certificate.Cert | b64enc }}
  tls.key: {{ $certificate.Key | b64enc }}
