apiVersion: v1
kind: Service
metadata:
  name: countersign
  namespace: countersign
spec:
  selector:
    app.kubernetes.io/name: countersign
  ports:
    - name: http
      port: 80
      targetPort: http
    # Nothing listens here until mutations.webhook is enabled.
    - name: webhook
      port: 443
      targetPort: webhook
