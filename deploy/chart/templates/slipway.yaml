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
{{- range $part := list "worker" "watcher" }}
{{- $own := index $.Values $part }}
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
      imagePullSecrets: {{ toJson $.Values.image.pullSecrets }}
      nodeSelector: {{ toJson $.Values.nodeSelector }}
      tolerations: {{ toJson $.Values.tolerations }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{ toJson $labels }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        fsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: {{ $part }}
          image: {{ include "slipway.image" $ | quote }}
          args: {{ toJson $args }}
          env:
            - { name: SLIPWAY_BUILD, value: {{ include "slipway.build" $ | quote }} }
            - { name: TEMPORAL_ADDRESS, value: {{ quote $.Values.temporal.address }} }
            - { name: TEMPORAL_NAMESPACE, value: {{ quote $.Values.temporal.namespace }} }
            # Node.js reserves 64 KB for each connection. With these, glibc gives it only the pages in use, and frees them.
            - { name: MALLOC_MMAP_THRESHOLD_, value: "65536" }
            - { name: MALLOC_TOP_PAD_, value: "0" }
          {{- with $.Values.temporal.secretName }}
          envFrom:
            - secretRef: { name: {{ quote . }} }
          {{- end }}
          ports:
            - { name: http, containerPort: 8080 }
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
          resources: {{ toJson $own.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
      {{- with $own.snapshotClaim }}
          volumeMounts:
            - { name: snapshots, mountPath: /snapshots }
      volumes:
        - name: snapshots
          persistentVolumeClaim: { claimName: {{ quote . }} }
      {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: slipway-{{ $part }}
  namespace: slipway-system
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{ toJson $labels }}
{{- end }}
