{{- if .Values.crds.enabled }}
{{- range $path, $_ := .Files.Glob "files/crds/*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- /* Reviews are never stored and Diagnoses are derived, so those two leave with the release. */}}
{{- if and $.Values.crds.keep (has $crd.spec.names.kind (list "HeadroomPolicy" "FootprintRule")) }}
{{- $_ := set $crd.metadata.annotations "helm.sh/resource-policy" "keep" }}
{{- end }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
