apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      app: {{ .Release.Name }}
  template:
    metadata:
      labels:
        app: {{ .Release.Name }}
    spec:
      containers:
        - name: web
          image: traefik/whoami:v1.11.0
          env:
            - name: WHOAMI_NAME
              value: {{ .Values.domain | quote }}
            - name: LOG_LEVEL
              value: {{ .Values.logLevel | quote }}
