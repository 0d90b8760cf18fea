import type { ManifestFile } from "@/lib/kube/manifest";

type Flavour = { version: string; replicas: number; host: string };

/** The manifests of the stack that runs in both of the demo's clusters. */
export function loyalty({ version, replicas, host }: Flavour): ManifestFile[] {
  const content = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: loyalty
spec:
  replicas: ${replicas}
  selector:
    matchLabels: { app: loyalty }
  template:
    metadata:
      labels: { app: loyalty }
    spec:
      containers:
        - name: app
          image: registry.example.com/shop/loyalty:${version}
          ports:
            - { name: http, containerPort: 8080 }
          resources:
            requests: { cpu: 50m, memory: 64Mi }
            limits: { memory: 128Mi }
---
apiVersion: v1
kind: Service
metadata:
  name: loyalty
spec:
  selector: { app: loyalty }
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: loyalty
spec:
  rules:
    - host: ${host}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: { name: loyalty, port: { name: http } }
`;
  return [{ path: "loyalty.yaml", content }];
}
