{{/* The fields that all pods share. OpenShift's restricted-v2 assigns the user and the group, and refuses any others. */}}
{{- define "slipway.podSettings" -}}
{{- $security := dict "runAsNonRoot" true "seccompProfile" (dict "type" "RuntimeDefault") }}
{{- if not (.Capabilities.APIVersions.Has "security.openshift.io/v1") }}
{{- $security = merge $security (dict "runAsUser" 1000 "runAsGroup" 1000 "fsGroup" 1000) }}
{{- end -}}
imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
nodeSelector: {{ toJson .Values.nodeSelector }}
tolerations: {{ toJson .Values.tolerations }}
securityContext: {{ mergeOverwrite $security (.Values.podSecurityContext | default dict) | toJson }}
{{- end }}

{{- define "slipway.containerSettings" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
{{- end }}

{{/* For a container of Slipway's image, with a port named http. */}}
{{- define "slipway.probes" -}}
startupProbe:
  httpGet: { path: /healthz, port: http }
  periodSeconds: 2
  failureThreshold: 60
livenessProbe:
  httpGet: { path: /healthz, port: http }
  timeoutSeconds: 10
readinessProbe:
  httpGet: { path: /readyz, port: http }
  timeoutSeconds: 10
{{- end }}
