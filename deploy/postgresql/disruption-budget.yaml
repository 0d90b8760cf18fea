apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: countersign
  namespace: countersign
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: countersign
