{{- if ne .Release.Namespace "slipway-system" }}
{{- fail "Slipway lives in namespace slipway-system; pass --namespace slipway-system --create-namespace" }}
{{- end }}
{{- include "slipway.refuseToDeleteForeignCrds" . }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: slipway
  namespace: slipway-system
  annotations: {{ toJson .Values.serviceAccount.annotations }}
---
# Records the current build. Workers and watchers of any other build do no work. This ConfigMap is
# part of the Helm release, so a rollback also restores the earlier record.
apiVersion: v1
kind: ConfigMap
metadata:
  name: slipway-build
  namespace: slipway-system
data:
  build: {{ include "slipway.build" . | quote }}
  foreignGroups: {{ include "slipway.foreignGroups" . | quote }}
{{- $hasCredentials := or .Values.temporal.secretName (not .Values.temporal.address) }}
{{- range $part := list "worker" "watcher" }}
{{- $own := index $.Values $part }}
{{- $isWorker := eq $part "worker" }}
{{- $labels := dict "app.kubernetes.io/name" "slipway" "app.kubernetes.io/component" $part }}
{{- $args := concat (list $part "--listen=:8080") $own.args }}
{{- if $own.snapshotClaim }}
{{- $args = append $args "--snapshot-folder=/snapshots" }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: slipway-{{ $part }}
  namespace: slipway-system
  labels: {{ toJson $labels }}
spec:
  replicas: {{ $own.replicas }}
  selector:
    matchLabels: {{ toJson $labels }}
  template:
    metadata:
      labels: {{ toJson $labels }}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
    spec:
      serviceAccountName: slipway
      {{- include "slipway.podSettings" $ | nindent 6 }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{ toJson $labels }}
      containers:
        - name: {{ $part }}
          image: {{ include "slipway.image" $ | quote }}
          args: {{ toJson $args }}
          env:
            - { name: SLIPWAY_BUILD, value: {{ include "slipway.build" $ | quote }} }
            - { name: TEMPORAL_ADDRESS, value: {{ include "slipway.temporalAddress" $ | quote }} }
            - { name: TEMPORAL_NAMESPACE, value: {{ quote $.Values.temporal.namespace }} }
            {{- if $hasCredentials }}
            - { name: SLIPWAY_TEMPORAL_CREDENTIALS, value: /etc/slipway/temporal }
            {{- end }}
            # Node.js reserves 64 KB for each connection. With these, glibc gives it only the pages in use, and frees them.
            - { name: MALLOC_MMAP_THRESHOLD_, value: "65536" }
            - { name: MALLOC_TOP_PAD_, value: "0" }
          {{- with $.Values.temporal.secretName }}
          # For the Secret's other keys. The credentials are read from its files, which follow a change.
          envFrom:
            - secretRef: { name: {{ quote . }} }
          {{- end }}
          ports:
            - { name: http, containerPort: 8080 }
          {{- include "slipway.probes" $ | nindent 10 }}
          resources: {{ toJson $own.resources }}
          {{- include "slipway.containerSettings" $ | nindent 10 }}
          {{- if or $hasCredentials $isWorker }}
          volumeMounts:
            {{- if $hasCredentials }}
            - { name: temporal, mountPath: /etc/slipway/temporal, readOnly: true }
            {{- end }}
            {{- if $own.snapshotClaim }}
            - { name: snapshots, mountPath: /snapshots }
            {{- end }}
            {{- if $isWorker }}
            - { name: tmp, mountPath: /tmp }
            {{- end }}
          {{- end }}
      {{- if or $hasCredentials $isWorker }}
      volumes:
        {{- if $.Values.temporal.secretName }}
        - name: temporal
          secret: { secretName: {{ quote $.Values.temporal.secretName }} }
        {{- else if $hasCredentials }}
        # The pod starts once Temporal's proxy has written these keys.
        - name: temporal
          secret:
            secretName: slipway-temporal
            items:
              {{- range list "SERVER_NAME" "SERVER_CA_CERT_DATA" "CLIENT_CERT_DATA" "CLIENT_KEY_DATA" }}
              - { key: TEMPORAL_TLS_{{ . }}, path: TEMPORAL_TLS_{{ . }} }
              {{- end }}
        {{- end }}
        {{- with $own.snapshotClaim }}
        - name: snapshots
          persistentVolumeClaim: { claimName: {{ quote . }} }
        {{- end }}
        {{- if $isWorker }}
        - name: tmp
          emptyDir: { sizeLimit: {{ $own.tmpSize | default "2Gi" | quote }} }
        {{- end }}
      {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: slipway-{{ $part }}
  namespace: slipway-system
spec:
  maxUnavailable: 1
  # No pod is Ready while Temporal is down, and that must not block a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{ toJson $labels }}
{{- end }}
