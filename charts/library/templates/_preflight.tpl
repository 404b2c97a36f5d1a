{{/*
One item for initContainers, which checks prerequisites and leaves every failure in its termination
message. Takes a dict:
  checks           a list of dicts, each with one check and an optional message that says what to do
  image            any image with a POSIX sh, awk and df; nc too for a tcp check
  name, resources, securityContext, volumeMounts, env, envFrom
                   as in a container
docs/chart-authors.md lists the checks.
*/}}
{{- define "headroom.preflight" -}}
{{- $args := list -}}
{{- $env := .env | default list -}}
{{- range $i, $check := required "headroom.preflight needs checks" .checks -}}
  {{- $kinds := keys (omit $check "message" "path" "container") | sortAlpha -}}
  {{- if or (ne (len $kinds) 1) (not (has (first $kinds) (list "command" "cpuFlag" "env" "file" "freeSpace" "memory" "tcp" "writable"))) -}}
    {{- fail (printf "preflight check %d must have one of command, cpuFlag, env, file, freeSpace, memory, tcp and writable, not %v" $i $kinds) -}}
  {{- end -}}
  {{- $kind := first $kinds -}}
  {{- $target := required (printf "preflight check %d has an empty %s" $i $kind) (get $check $kind) | toString -}}
  {{- $amount := "" -}}
  {{- if eq $kind "freeSpace" -}}
    {{- $amount = include "headroom.mebibytes" $check.freeSpace -}}
    {{- $target = required "a freeSpace check needs a path" $check.path -}}
  {{- else if and (eq $kind "tcp") (not (regexMatch "^(\\w[\\w.-]*|\\[[0-9A-Fa-f:.]+\\]):[0-9]+$" $target)) -}}
    {{- fail (printf "%q is not host:port" $target) -}}
  {{- else if eq $kind "memory" -}}
    {{- $amount = include "headroom.mebibytes" $check.memory -}}
    {{- $target = printf "PREFLIGHT_MEMORY_%d" $i -}}
    {{- $limit := dict "containerName" (required "a memory check needs a container" $check.container) "resource" "limits.memory" "divisor" "1Mi" -}}
    {{- $env = append $env (dict "name" $target "valueFrom" (dict "resourceFieldRef" $limit)) -}}
  {{- end -}}
  {{- /* Text reaches the script only as arguments. The kubelet would expand $(NAME) in them, and turns $$ back into $. */ -}}
  {{- range list $kind $target $amount ($check.message | default "") -}}
    {{- $args = append $args (toString . | replace "$" "$$") -}}
  {{- end -}}
{{- end -}}
{{- /* So small that it adds nothing to the pod, which takes the larger of its init and its main containers. */ -}}
{{- $resources := dict "requests" (dict "cpu" "10m" "memory" "32Mi") "limits" (dict "cpu" "100m" "memory" "32Mi") -}}
{{- $restricted := dict "allowPrivilegeEscalation" false "readOnlyRootFilesystem" true "capabilities" (dict "drop" (list "ALL")) -}}
- name: {{ .name | default "preflight" | toJson }}
  image: {{ .image | default "busybox:1.37" | toJson }}
  command:
    - sh
    - -c
    - | {{- include "headroom.preflight.script" . | replace "$" "$$" | nindent 6 }}
    - preflight
  args: {{ toJson $args }}
  terminationMessagePolicy: FallbackToLogsOnError
  resources: {{ .resources | default $resources | toJson }}
  securityContext: {{ .securityContext | default $restricted | toJson }}
  {{- range $field, $value := dict "env" $env "envFrom" .envFrom "volumeMounts" .volumeMounts }}
  {{- with $value }}
  {{ $field }}: {{ toJson . }}
  {{- end }}
  {{- end }}
{{- end -}}

{{/* A quantity of bytes in whole mebibytes, rounded up. */}}
{{- define "headroom.mebibytes" -}}
{{- $text := kindIs "float64" . | ternary (printf "%.0f" .) (toString .) -}}
{{- if not (regexMatch "^[0-9]+(\\.[0-9]+)?([KMGT]i|[kMGT])?$" $text) -}}
  {{- fail (printf "%q is not a size such as 512Mi or 2G" $text) -}}
{{- end -}}
{{- $units := dict "" 1 "k" 1e3 "M" 1e6 "G" 1e9 "T" 1e12 "Ki" 1024 "Mi" 1048576 "Gi" 1073741824 "Ti" 1099511627776 -}}
{{- $unit := regexFind "[a-zA-Z]*$" $text -}}
{{- divf (mulf (trimSuffix $unit $text) (get $units $unit)) 1048576 | ceil | int64 -}}
{{- end -}}
