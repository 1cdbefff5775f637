{{- define "slipway.image" -}}
{{- printf "%s:%s" (required "set image.repository to where you pushed Slipway's image" .Values.image.repository) (toString (.Values.image.tag | default .Chart.AppVersion)) -}}
{{- end }}

{{- define "slipway.temporalAddress" -}}
{{- .Values.temporal.address | default "slipway-temporal.slipway-system.svc:7233" -}}
{{- end }}

{{/*
The name of the build. Each combination of image name and tag counts as a separate build. So does each
Temporal namespace, so that during a move the old pods stand down before the new ones begin.
*/}}
{{- define "slipway.build" -}}
{{- $parts := list (include "slipway.image" .) (include "slipway.temporalAddress" .) .Values.temporal.namespace }}
{{- printf "%s-%s" .Chart.AppVersion (join " " $parts | sha256sum | trunc 10) -}}
{{- end }}

{{/*
The API groups that are left to another product, as a JSON list: those in skipGroups, and those in
which the hub has a CRD that is not Slipway's. "slipway install" decides by the same labels.
*/}}
{{- define "slipway.foreignGroups" -}}
{{- $groups := .Values.skipGroups | default list }}
{{- range include "slipway.foreignCrds" . | fromJsonArray }}
{{- $groups = append $groups .group }}
{{- end }}
{{- $groups | uniq | sortAlpha | toJson }}
{{- end }}

{{- define "slipway.foreignCrds" -}}
{{- $found := list }}
{{- range include "slipway.crdNames" . | fromYamlArray }}
{{- with lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" . }}
{{- $labels := .metadata.labels | default dict }}
{{- if not (or (eq (get $labels "slipway.dev/own") "true") (eq (get $labels "app.kubernetes.io/managed-by") "slipway")) }}
{{- $isKept := eq (get (.metadata.annotations | default dict) "helm.sh/resource-policy") "keep" }}
{{- $found = append $found (dict "name" .metadata.name "group" .spec.group "isKept" $isKept) }}
{{- end }}
{{- end }}
{{- end }}
{{- toJson $found }}
{{- end }}

{{/*
On an upgrade, Helm deletes an object that the previous release had and the new one lacks, even if
another product has taken that object over. Only the annotation helm.sh/resource-policy=keep on the
live object prevents this. A release of 0.3.0 did not record which groups it left out, but it left
out only those in skipGroups.
*/}}
{{- define "slipway.refuseToDeleteForeignCrds" -}}
{{- if .Release.IsUpgrade }}
{{- $leftBefore := .Values.skipGroups | default list }}
{{- with dig "data" "foreignGroups" "" (lookup "v1" "ConfigMap" "slipway-system" "slipway-build") }}
{{- $leftBefore = fromJsonArray . }}
{{- end }}
{{- $names := list }}
{{- range include "slipway.foreignCrds" . | fromJsonArray }}
{{- if not (or .isKept (has .group $leftBefore)) }}
{{- $names = append $names .name }}
{{- end }}
{{- end }}
{{- if $names }}
{{- fail (printf "another product has replaced CRDs of this release, and Helm would delete them; run \"kubectl annotate crd %s helm.sh/resource-policy=keep\", and upgrade again" (join " " $names)) }}
{{- end }}
{{- end }}
{{- end }}
