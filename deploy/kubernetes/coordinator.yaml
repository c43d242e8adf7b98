apiVersion: apps/v1
kind: Deployment
metadata:
  name: plyfleet-coordinator
spec:
  replicas: 2
  selector:
    matchLabels: { app: plyfleet-coordinator }
  template:
    metadata:
      labels: { app: plyfleet-coordinator }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: coordinator
          image: plyfleet:0.1.0
          args: [serve, --listen, "0.0.0.0:7878", --log-format, json]
          env:
            - name: PLYFLEET_DB
              valueFrom:
                secretKeyRef: { name: plyfleet, key: db }
            - name: PLYFLEET_TOKEN
              valueFrom:
                secretKeyRef: { name: plyfleet, key: admin-token }
          ports:
            - { name: plyfleet, containerPort: 7878 }
          # It listens only once the store is open and migrated.
          startupProbe:
            grpc: { port: 7878 }
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: { path: /readyz, port: 7878 }
            timeoutSeconds: 5
          livenessProbe:
            grpc: { port: 7878 }
            timeoutSeconds: 5
          resources:
            requests: { cpu: 500m, memory: 512Mi }
            limits: { cpu: "2", memory: 1536Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
---
apiVersion: v1
kind: Service
metadata:
  name: plyfleet
spec:
  selector: { app: plyfleet-coordinator }
  ports:
    - { name: plyfleet, port: 7878, targetPort: plyfleet }
