clusters:
  - name: local
    inCluster: true

policy:
  rules:
    # Whoever changes this namespace changes who may approve, and can act as Countersign. Keep this rule first.
    - name: countersign-itself
      match: { clusters: [local], namespaces: [countersign] }
      groups: ["countersign:admins"]
