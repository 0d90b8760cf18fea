# The same as lib/mutation/definition.ts. A test compares the two.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: mutationrules.countersign.dev
spec:
  group: countersign.dev
  scope: Cluster
  names:
    kind: MutationRule
    listKind: MutationRuleList
    plural: mutationrules
    singular: mutationrule
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                priority:
                  type: integer
                  format: int32
                  default: 100
                  description: Lower runs first, then by name.
                match:
                  type: object
                  properties:
                    kinds:
                      type: array
                      items:
                        type: string
                      minItems: 1
                      description: Kind or Kind.group. A bare name means the built-in kind.
                    operations:
                      type: array
                      items:
                        type: string
                        enum:
                          - CREATE
                          - UPDATE
                      minItems: 1
                      description: For the webhook only. The default is CREATE.
                    namespaces:
                      type: array
                      items:
                        type: string
                      minItems: 1
                      description: "Names, or patterns in which * stands for any text."
                    selector:
                      type: object
                      properties:
                        matchLabels:
                          type: object
                          additionalProperties:
                            type: string
                        matchExpressions:
                          type: array
                          items:
                            type: object
                            properties:
                              key:
                                type: string
                              operator:
                                type: string
                                enum:
                                  - In
                                  - NotIn
                                  - Exists
                                  - DoesNotExist
                              values:
                                type: array
                                items:
                                  type: string
                            required:
                              - key
                              - operator
                      description: The labels that the object must have.
                      x-kubernetes-map-type: atomic
                    namespaceSelector:
                      type: object
                      properties:
                        matchLabels:
                          type: object
                          additionalProperties:
                            type: string
                        matchExpressions:
                          type: array
                          items:
                            type: object
                            properties:
                              key:
                                type: string
                              operator:
                                type: string
                                enum:
                                  - In
                                  - NotIn
                                  - Exists
                                  - DoesNotExist
                              values:
                                type: array
                                items:
                                  type: string
                            required:
                              - key
                              - operator
                      description: The labels that its namespace must have.
                      x-kubernetes-map-type: atomic
                    condition:
                      type: string
                      maxLength: 2048
                      description: CEL, over object and namespaceObject.
                  required:
                    - kinds
                  description: All that are given must hold.
                mutations:
                  type: array
                  items:
                    type: object
                    properties:
                      action:
                        type: string
                        enum:
                          - merge
                          - replace
                        description: With merge the object wins, with replace the rule.
                      location:
                        type: string
                        maxLength: 1024
                        description: "Such as spec.containers[name: *].image."
                      template:
                        x-kubernetes-preserve-unknown-fields: true
                        nullable: true
                        description: "What to write. Its strings may hold ${{ CEL }}."
                    required:
                      - action
                      - template
                  minItems: 1
                  maxItems: 100
              required:
                - match
                - mutations
          required:
            - spec
          description: Changes objects as they are written.
      additionalPrinterColumns:
        - name: Priority
          type: integer
          jsonPath: ".spec.priority"
        - name: Kinds
          type: string
          jsonPath: ".spec.match.kinds"
        - name: Namespaces
          type: string
          jsonPath: ".spec.match.namespaces"
        - name: Age
          type: date
          jsonPath: ".metadata.creationTimestamp"
