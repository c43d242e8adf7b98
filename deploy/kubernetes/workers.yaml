# Workers listen on no port, so they have no probes: one that hangs loses its leases, and one that
# cannot count exits.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: plyfleet-worker
spec:
  replicas: 10
  selector:
    matchLabels: { app: plyfleet-worker }
  template:
    metadata:
      labels: { app: plyfleet-worker }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 10
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: worker
          image: plyfleet:0.1.0
          # Add --sandbox, or else --allow-external, for matches between your own engines.
          args: [worker, --coordinator, "http://plyfleet:7878", --log-format, json]
          env:
            - name: PLYFLEET_TOKEN
              valueFrom:
                secretKeyRef: { name: plyfleet, key: worker-token }
          # A worker sizes itself by these limits. Equal requests keep timed games undisturbed.
          resources:
            requests: { cpu: "8", memory: 8Gi }
            limits: { cpu: "8", memory: 8Gi }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
