apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: countersign
  namespace: countersign
  annotations:
    countersign.dev/prune: "false"
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 5Gi
