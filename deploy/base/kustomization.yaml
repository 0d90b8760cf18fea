apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - mutation-rules.yaml
  - access.yaml
  - deployment.yaml
  - service.yaml
configMapGenerator:
  - name: countersign
    namespace: countersign
    files: [config.yaml]
    # The server reads an edit by itself, so a new name would restart it for nothing.
    options:
      disableNameSuffixHash: true
  - name: countersign-settings
    namespace: countersign
    literals:
      - COUNTERSIGN_URL=http://localhost:3000
      - COUNTERSIGN_CONFIG=/etc/countersign/config.yaml
