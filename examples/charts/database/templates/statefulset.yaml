apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "database.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  serviceName: {{ .Release.Name }}
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "database.labels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "database.labels" . | nindent 8 }}
    spec:
      initContainers:
        {{- $checks := list (dict "freeSpace" "64Mi" "path" "/data" "message" "Raise size.") }}
        {{- $mounts := list (dict "name" "data" "mountPath" "/data") }}
        {{- include "headroom.preflight" (dict "checks" $checks "volumeMounts" $mounts) | nindent 8 }}
      containers:
        - name: database
          image: {{ .Values.image | quote }}
          ports:
            - {name: sql, containerPort: 5432}
          readinessProbe:
            tcpSocket: {port: sql}
          resources: {{- include "database.resources" (list (include "database.limits" . | fromYaml) $) | nindent 12 }}
          volumeMounts:
            - {name: data, mountPath: /data}
        - name: exporter
          image: registry.example/exporter:1
          resources: {{- include "database.resources" (list (dict "cpu" "100m" "memory" "128Mi") $) | nindent 12 }}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.storageClass }}
        storageClassName: {{ . | quote }}
        {{- end }}
        resources:
          requests:
            storage: {{ .Values.size | quote }}
