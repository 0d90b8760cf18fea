clusters:
  - name: local
    inCluster: true

policy:
  rules:
    # These namespaces hold who may approve, and the accounts that Countersign acts with. Keep this rule first.
    - name: countersign-itself
      match: { namespaces: [countersign, countersign-access] }
      groups: ["countersign:admins"]
