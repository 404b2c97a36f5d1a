apiVersion: v1
kind: Service
metadata:
  name: headroom
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "headroom.labels" . | nindent 4 }}
spec:
  selector: {{- include "headroom.selectorLabels" . | nindent 4 }}
  ports:
    - {name: https, port: 443, targetPort: https}
    - {name: metrics, port: 8080, targetPort: metrics}
