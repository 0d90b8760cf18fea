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
      volumes:
        - name: data
          emptyDir: null
          persistentVolumeClaim:
            claimName: countersign
