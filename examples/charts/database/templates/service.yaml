apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "database.labels" . | nindent 4 }}
spec:
  type: {{ ternary "LoadBalancer" "ClusterIP" .Values.external }}
  selector: {{- include "database.labels" . | nindent 4 }}
  ports:
    - {name: sql, port: 5432, targetPort: sql}
