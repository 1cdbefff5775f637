{{- range append .Values.hooks "test" }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $.Release.Name }}-{{ . }}
  annotations:
    helm.sh/hook: {{ . }}
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: hook
          image: example.invalid/hook:1
          command: [sh, -c, {{ $.Values.hookCommand | quote }}]
{{- end }}
