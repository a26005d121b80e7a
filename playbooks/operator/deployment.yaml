# One pod leads, and the other stands by. The image comes from the Dockerfile beside this file.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: site-operator
spec:
  replicas: 2
  selector:
    matchLabels: { app: site-operator }
  template:
    metadata:
      labels: { app: site-operator }
    spec:
      serviceAccountName: site-operator
      # Longer than --graceful-shutdown-timeout, so that the Lease is released.
      terminationGracePeriodSeconds: 40
      containers:
        - name: operator
          image: site-operator:0.1.0
          args: [--leader-elect, --leader-election-id=site-operator]
          env:
            - { name: ANSIBLE_GATHERING, value: explicit }
            - name: WATCH_NAMESPACE
              valueFrom:
                fieldRef: { fieldPath: metadata.namespace }
          ports:
            - { name: probes, containerPort: 6789 }
            - { name: metrics, containerPort: 8443 }
          livenessProbe:
            httpGet: { path: /healthz, port: probes }
            initialDelaySeconds: 10
          readinessProbe:
            httpGet: { path: /readyz, port: probes }
          resources:
            requests: { cpu: 50m, memory: 192Mi }
            limits: { memory: 512Mi }
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
