{{/* The limits of the main container: the preset's, under whatever resources states. */}}
{{- define "vllm.limits" -}}
{{- $presets := dict
  "small" (dict "cpu" "1" "memory" "2Gi")
  "medium" (dict "cpu" "2" "memory" "4Gi")
  "large" (dict "cpu" "4" "memory" "8Gi")
  "xlarge" (dict "cpu" "8" "memory" "16Gi") -}}
{{- toYaml (merge (deepCopy (.Values.resources | default dict)) (get $presets .Values.resourcesPreset)) -}}
{{- end -}}

{{/* Takes (list limits $). As in Cozystack, requests are limits divided by the platform's ratios. */}}
{{- define "vllm.resources" -}}
{{- $limits := index . 0 -}}
{{- $cluster := (index . 1).Values._cluster | default dict -}}
{{- $cpuRatio := get $cluster "cpu-allocation-ratio" | default 10 | float64 -}}
{{- $memoryRatio := get $cluster "memory-allocation-ratio" | default 1 | float64 -}}
limits:
  {{- range $name, $amount := $limits }}
  {{ $name }}: {{ $amount | quote }}
  {{- end }}
requests:
  cpu: {{ divf (mulf (include "vllm.number" $limits.cpu) 1000) $cpuRatio | ceil | int64 }}m
  {{- if eq $memoryRatio 1.0 }}
  memory: {{ $limits.memory | quote }}
  {{- else }}
  memory: {{ divf (include "vllm.number" $limits.memory) $memoryRatio | floor | int64 | quote }}
  {{- end }}
{{- end -}}

{{/* A quantity as a plain number. */}}
{{- define "vllm.number" -}}
{{- $units := dict "" 1 "m" 0.001 "k" 1e3 "M" 1e6 "G" 1e9 "T" 1e12 "Ki" 1024 "Mi" 1048576 "Gi" 1073741824 "Ti" 1099511627776 -}}
{{- $unit := regexFind "[a-zA-Z]*$" (toString .) -}}
{{- mulf (trimSuffix $unit (toString .)) (get $units $unit | default 1) -}}
{{- end -}}

{{- define "vllm.labels" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end -}}
