# OpenShift gives a volume a group from the namespace's own range, and refuses a Pod that names another.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: { name: countersign, namespace: countersign }
      spec:
        template:
          spec:
            securityContext: { fsGroup: null }
