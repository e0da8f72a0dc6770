# Set the image and the dsn, replace or remove the contract, and create the Secret: see docs/deployment.md.
apiVersion: v1
kind: ConfigMap
metadata:
  name: scanbound
data:
  scanbound.yaml: |
    format: 1
    listen: 0.0.0.0:10199
    state: /var/lib/scanbound/state.db
    token_file: /etc/scanbound-secrets/token
    log_format: json
    targets:
      shop:
        workload: true  # It needs pg_stat_statements in the database.
        contracts: [shop.yaml]  # Optional.
        dsn: host=shop-db dbname=shop user=scanbound
        password_file: /etc/scanbound-secrets/password
  shop.yaml: |
    format: 1
    name: shop
    settings: {enable_seqscan: "off", enable_bitmapscan: "off", enable_sort: "off"}
    selectors:
      orders:
        sql: SELECT id, total FROM orders WHERE tenant_id = $1 ORDER BY id LIMIT 1025
        index: orders_tenant_idx
        range: [tenant_id]
        samples: [[42]]
---
apiVersion: v1
kind: Service
metadata:
  name: scanbound
  labels: {app.kubernetes.io/name: scanbound}
spec:
  selector: {app.kubernetes.io/name: scanbound}
  ports:
    - {name: http, port: 10199, targetPort: http}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: scanbound
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: scanbound
spec:
  # Two daemons cannot share a state file.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: scanbound}
  template:
    metadata:
      labels: {app.kubernetes.io/name: scanbound}
    spec:
      nodeSelector: {kubernetes.io/arch: amd64}
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 70
      securityContext:
        runAsNonRoot: true
        runAsUser: 10199
        runAsGroup: 10199
        fsGroup: 10199
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: scanbound
          image: scanbound:0.1.0
          ports:
            - {name: http, containerPort: 10199}
          # These ignore the database. A restart cures no contract, and would hide the metrics that report it.
          livenessProbe:
            httpGet: {path: /-/healthy, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /-/ready, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/scanbound, readOnly: true}
            - {name: secrets, mountPath: /etc/scanbound-secrets, readOnly: true}
            - {name: state, mountPath: /var/lib/scanbound}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: config
          configMap: {name: scanbound}
        - name: secrets
          secret:
            secretName: scanbound
            defaultMode: 288  # octal 0440
        - name: state
          persistentVolumeClaim: {claimName: scanbound}
        - name: tmp
          emptyDir: {}
