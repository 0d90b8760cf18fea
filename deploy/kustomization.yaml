# One replica, with SQLite on a volume. postgresql/ is the same with two replicas.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - base
  - volume.yaml
patches:
  - path: sqlite.yaml
