apiVersion: v1
kind: Service
metadata:
  name: router
spec:
  selector: { app.kubernetes.io/name: router }
  ports: [{ name: http, port: 7780 }]
