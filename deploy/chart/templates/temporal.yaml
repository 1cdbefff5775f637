{{- /* A single Temporal server, for a hub that is given no other. */}}
{{- if not .Values.temporal.address }}
{{- if .Values.temporal.secretName }}
{{- fail "temporal.secretName holds the credentials for a Temporal server of your own, but temporal.address is empty; set both, or neither to run the chart's own server" }}
{{- end }}
{{- /* A release of 0.3.0 had another default address, and a person may have forgotten to pass theirs. */}}
{{- range dig "spec" "template" "spec" "containers" list (lookup "apps/v1" "Deployment" "slipway-system" "slipway-worker") }}
{{- range .env }}
{{- if and (eq .name "TEMPORAL_ADDRESS") (ne (.value | default "") (include "slipway.temporalAddress" $)) }}
{{- fail (printf "this hub uses the Temporal server at %s, but temporal.address is empty; set it to that address, or run \"kubectl delete deployment --namespace slipway-system slipway-worker slipway-watcher\" first to move to the chart's own server" .value) }}
{{- end }}
{{- end }}
{{- end }}
{{- $server := required "temporal.server is missing; pass --reset-then-reuse-values instead of --reuse-values" .Values.temporal.server }}
{{- $image := printf "%s:%s" $server.image.repository (toString $server.image.tag) }}
{{- $database := printf "temporal-%s.db" (toString $server.image.tag | sha256sum | trunc 10) }}
{{- $labels := dict "app.kubernetes.io/name" "slipway" "app.kubernetes.io/component" "temporal" }}
{{- $metadata := dict "name" "slipway-temporal" "namespace" "slipway-system" "labels" $labels | toJson }}
apiVersion: v1
kind: ServiceAccount
metadata: {{ $metadata }}
---
# The proxy adds the certificates. It may not create a Secret, since that could be a ServiceAccount's token.
apiVersion: v1
kind: Secret
metadata: {{ $metadata }}
type: Opaque
data:
  TEMPORAL_NAMESPACE: {{ toString .Values.temporal.namespace | b64enc | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{ $metadata }}
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [slipway-temporal]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{ $metadata }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: slipway-temporal }
subjects:
  - { kind: ServiceAccount, name: slipway-temporal, namespace: slipway-system }
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {{ $metadata }}
spec:
  accessModes: [ReadWriteOnce]
  {{- with $server.storage.className }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: { storage: {{ quote $server.storage.size }} }
---
apiVersion: v1
kind: Service
metadata: {{ $metadata }}
spec:
  selector: {{ toJson $labels }}
  ports:
    - { name: tls-grpc, port: 7233, targetPort: tls-grpc }
---
# A StatefulSet never runs two pods at once, as a Deployment may during an eviction.
apiVersion: apps/v1
kind: StatefulSet
metadata: {{ $metadata }}
spec:
  replicas: 1
  serviceName: slipway-temporal
  # Otherwise a pod that never becomes Ready would block the upgrade that corrects it.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{ toJson $labels }}
  template:
    metadata:
      labels: {{ toJson $labels }}
    spec:
      serviceAccountName: slipway-temporal
      {{- include "slipway.podSettings" . | nindent 6 }}
      initContainers:
        # The server cannot migrate a database, so each version has a file of its own.
        - name: remove-other-databases
          image: {{ quote $image }}
          command: [find, /data, -maxdepth, "1", -name, "temporal-*.db*", "!", -name, "{{ $database }}*", -exec, rm, "{}", ";"]
          resources: {{ toJson $server.resources }}
          {{- include "slipway.containerSettings" . | nindent 10 }}
          volumeMounts:
            - { name: data, mountPath: /data }
      containers:
        - name: temporal
          image: {{ quote $image }}
          args:
            - server
            - start-dev
            # The server and its UI have no authentication.
            - --ip=127.0.0.1
            - --ui-ip=127.0.0.1
            - {{ printf "--namespace=%s" (toString .Values.temporal.namespace) | quote }}
            - --db-filename=/data/{{ $database }}
            - --sqlite-pragma=journal_mode=WAL
            - --sqlite-pragma=synchronous=NORMAL
            - --dynamic-config-value=matching.numTaskqueueReadPartitions=1
            - --dynamic-config-value=matching.numTaskqueueWritePartitions=1
            - --dynamic-config-value=matching.enableFairness=true
            - --log-format=json
          env:
            # A user that OpenShift assigns has no name and no home, and the server needs both.
            - { name: USER, value: temporal }
            - { name: HOME, value: /tmp }
            # Otherwise the server reports its version to Temporal's makers every day.
            - { name: TEMPORAL_VERSION_CHECK_DISABLED, value: "true" }
          # The kubelet cannot reach the pod's loopback.
          {{- $check := list "temporal" "operator" "cluster" "health" "--address=127.0.0.1:7233" | toJson }}
          startupProbe:
            exec: { command: {{ $check }} }
            periodSeconds: 3
            timeoutSeconds: 10
            failureThreshold: 60
          livenessProbe:
            exec: { command: {{ $check }} }
            periodSeconds: 30
            timeoutSeconds: 20
          readinessProbe:
            exec: { command: {{ $check }} }
            periodSeconds: 30
            timeoutSeconds: 20
          resources: {{ toJson $server.resources }}
          {{- include "slipway.containerSettings" . | nindent 10 }}
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
        - name: proxy
          image: {{ include "slipway.image" . | quote }}
          args: [temporal-proxy, "--listen=:8080"]
          ports:
            - { name: tls-grpc, containerPort: 7443 }
            - { name: http, containerPort: 8080 }
          {{- include "slipway.probes" . | nindent 10 }}
          resources:
            requests: { cpu: 50m, memory: 128Mi }
            limits: { cpu: 1, memory: 256Mi }
          {{- include "slipway.containerSettings" . | nindent 10 }}
      volumes:
        - name: data
          persistentVolumeClaim: { claimName: slipway-temporal }
        - name: tmp
          emptyDir: {}
{{- end }}
