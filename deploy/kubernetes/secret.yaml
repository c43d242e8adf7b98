# Fill these in, or make the secret with `kubectl create secret generic`.
apiVersion: v1
kind: Secret
metadata:
  name: plyfleet
stringData:
  db: postgres://plyfleet:PASSWORD@postgres/plyfleet
  # Any long random text, such as `openssl rand -hex 16` gives. The coordinator needs one to start.
  admin-token: ""
  # From `plyfleet token create workers --role work --db postgres://…`.
  worker-token: ""
