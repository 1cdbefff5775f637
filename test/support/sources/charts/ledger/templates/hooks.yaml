{{- define "ledger.pod" -}}
restartPolicy: Never
containers:
  - name: hook
    image: {{ get .Values.hookImages .event | default "hook:1" | quote }}
    command: [sh, -c, 'exit {{ get .Values.exitCodes .event | default 0 }}']
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: worker
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-weight: '-1'
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
---
# By its kind this would run before the Jobs, and by its name it runs after them.
apiVersion: v1
kind: ConfigMap
metadata:
  name: receipt
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
data:
  isUpgrade: {{ .Release.IsUpgrade | quote }}
{{- range $operation := list "install" "upgrade" "rollback" "delete" }}
{{- range $event := list (print "pre-" $operation) (print "post-" $operation) }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $event }}
  annotations:
    helm.sh/hook: {{ $event }}
spec:
  backoffLimit: 0
  {{- if hasPrefix "pre-" $event }}
  ttlSecondsAfterFinished: 0
  {{- end }}
  template:
    spec:
      {{- include "ledger.pod" (dict "Values" $.Values "event" $event) | nindent 6 }}
{{- end }}
{{- end }}
---
apiVersion: v1
kind: Pod
metadata:
  name: test
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: hook-succeeded
spec:
  {{- include "ledger.pod" (dict "Values" .Values "event" "test") | nindent 2 }}
