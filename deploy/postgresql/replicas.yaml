apiVersion: apps/v1
kind: Deployment
metadata:
  name: countersign
  namespace: countersign
spec:
  replicas: 2
  strategy:
    type: RollingUpdate
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  template:
    spec:
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: countersign
      containers:
        - name: countersign
          # Named one by one, so that no replica can start without them, on a SQLite file of its own.
          env:
            - name: DATABASE_URL
              valueFrom:
                secretKeyRef: { name: countersign, key: DATABASE_URL }
            - name: COUNTERSIGN_SECRET
              valueFrom:
                secretKeyRef: { name: countersign, key: COUNTERSIGN_SECRET }
