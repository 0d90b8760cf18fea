# Two replicas on PostgreSQL. The Secret "countersign" must hold DATABASE_URL and COUNTERSIGN_SECRET.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
  - disruption-budget.yaml
patches:
  - path: replicas.yaml
