{{/*
Fails, before Helm has changed anything, if replacing the CRDs that a person has labelled
slipway.dev/own would fail or lose something. "slipway install" makes the same checks.
*/}}
{{- define "slipway.checkTakeover" -}}
{{- $left := include "slipway.foreignGroups" . | fromJsonArray }}
{{- $found := dict "problems" list }}
{{- $crds := list }}
{{- range $kind := include "slipway.servedKinds" . | fromJsonArray }}
{{- with lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" $kind.name }}
{{- $isOurs := or (eq (dig "labels" "app.kubernetes.io/managed-by" "" .metadata) "slipway") (eq (dig "annotations" "meta.helm.sh/release-name" "" .metadata) $.Release.Name) }}
{{- if not (or $isOurs (has .spec.group $left)) }}
{{- $crds = append $crds . }}
{{- include "slipway.findCrdProblems" (dict "crd" . "kind" $kind "found" $found) }}
{{- end }}
{{- end }}
{{- end }}
{{- if $crds }}
{{- include "slipway.findLeftoverWebhooks" (dict "crds" $crds "found" $found) }}
{{- end }}
{{- with $found.problems }}
{{- fail (prepend (uniq .) "Slipway cannot take over the other product's CRDs, and has changed nothing:" | join "\n- ") }}
{{- end }}
{{- end }}

{{/* Takes a list of the dictionary that collects the problems, and one more problem. */}}
{{- define "slipway.addProblem" -}}
{{- $_ := set (first .) "problems" (append (first .).problems (last .)) }}
{{- end }}

{{/* Helm cannot remove a field that another product has set, so a person must remove the webhook and the owner. */}}
{{- define "slipway.findCrdProblems" -}}
{{- $name := .kind.name }}
{{- $unserved := list }}
{{- range dig "status" "storedVersions" list .crd }}
{{- if not (has . $.kind.versions) }}{{ $unserved = append $unserved . }}{{ end }}
{{- end }}
{{- if ne .crd.spec.scope .kind.scope }}
{{- include "slipway.addProblem" (list .found (printf "CRD %s has the scope %s, and Slipway's has not; install on another hub" $name .crd.spec.scope)) }}
{{- else if $unserved }}
{{- include "slipway.addProblem" (list .found (printf "CRD %s has stored objects as %s, and Slipway serves only %s; migrate them with the other product, and remove that version from status.storedVersions" $name (join ", " $unserved) (join ", " .kind.versions))) }}
{{- else if or (dig "conversion" "webhook" "" .crd.spec) .crd.metadata.ownerReferences }}
{{- include "slipway.addProblem" (list .found (printf `CRD %s has a conversion webhook or an owner that goes with the other product; run: kubectl patch crd %s --type=merge -p '{"metadata":{"ownerReferences":null},"spec":{"conversion":{"strategy":"None","webhook":null}}}'` $name $name)) }}
{{- else }}
{{- range .crd.spec.versions }}
{{- if .storage }}
{{- range (lookup (printf "%s/%s" $.crd.spec.group .name) $.crd.spec.names.kind "" "").items }}
{{- $key := list .metadata.namespace .metadata.name | compact | join "/" }}
{{- include "slipway.findDroppedFields" (dict "value" . "tree" $.kind.fields "path" list "object" (printf "%s %s" .kind $key) "found" $.found) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{/* The tree's form is described in src/install/field-tree.ts. */}}
{{- define "slipway.findDroppedFields" -}}
{{- if kindIs "map" .tree }}
{{- if kindIs "slice" .value }}
{{- range .value }}
{{- include "slipway.findDroppedFields" (set (omit $ "value") "value" .) }}
{{- end }}
{{- else if kindIs "map" .value }}
{{- range $name, $field := .value }}
{{- $path := append $.path $name }}
{{- $key := ternary $name "*" (hasKey $.tree $name) }}
{{- if hasKey $.tree $key }}
{{- include "slipway.findDroppedFields" (dict "value" $field "tree" (get $.tree $key) "path" $path "object" $.object "found" $.found) }}
{{- else }}
{{- include "slipway.addProblem" (list $.found (printf "%s would lose %s, which Slipway does not have; remove that field, or keep the other product" $.object (join "." $path))) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{/* A webhook of the other product no longer answers, or its configuration is about nothing but the CRDs' API groups. */}}
{{- define "slipway.findLeftoverWebhooks" -}}
{{- $groups := list }}
{{- $guarded := list }}
{{- range .crds }}
{{- $groups = append $groups .spec.group }}
{{- $guarded = concat $guarded (list .metadata.name (printf "*.%s" .spec.group)) }}
{{- end }}
{{- range $type := list "ValidatingWebhookConfiguration" "MutatingWebhookConfiguration" }}
{{- range (lookup "admissionregistration.k8s.io/v1" $type "" "").items }}
{{- $guards := list }}
{{- $isDedicated := true }}
{{- range $webhook := .webhooks }}
{{- range $rule := .rules }}
{{- range $group := .apiGroups }}
{{- if not (has $group $groups) }}{{ $isDedicated = false }}{{ end }}
{{- range $rule.resources }}
{{- if and (has (printf "%s.%s" (splitList "/" . | first) $group) $guarded) (ne $webhook.failurePolicy "Ignore") }}
{{- $guards = append $guards $webhook }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- $name := .metadata.name }}
{{- range $guards }}
{{- if or $isDedicated (include "slipway.isDown" .clientConfig) }}
{{- include "slipway.addProblem" (list $.found (printf "%s %s refuses every write while its server is stopped; if it is the other product's, run: kubectl delete %s %s" $type $name (lower $type) $name)) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{/* Not empty if a webhook's clientConfig names a Service that has no ready endpoint. */}}
{{- define "slipway.isDown" -}}
{{- with $service := .service }}
{{- $isUp := false }}
{{- range (lookup "discovery.k8s.io/v1" "EndpointSlice" .namespace "").items }}
{{- if eq (dig "labels" "kubernetes.io/service-name" "" .metadata) $service.name }}
{{- range .endpoints }}
{{- if dig "conditions" "ready" true . }}{{ $isUp = true }}{{ end }}
{{- end }}
{{- end }}
{{- end }}
{{- if not $isUp }}true{{ end }}
{{- end }}
{{- end }}
