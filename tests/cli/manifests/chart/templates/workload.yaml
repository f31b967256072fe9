{{- if .Values.replicas }}
apiVersion: apps/v1
kind: {{ .Values.kind }}
{{- end }}
