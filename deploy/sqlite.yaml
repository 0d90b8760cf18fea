apiVersion: apps/v1
kind: Deployment
metadata:
  name: countersign
  namespace: countersign
spec:
  replicas: 1
  # The volume takes one Pod at a time.
  strategy:
    type: Recreate
  template:
    spec:
      # A new volume belongs to root.
      securityContext:
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
      volumes:
        - name: data
          emptyDir: null
          persistentVolumeClaim:
            claimName: countersign
