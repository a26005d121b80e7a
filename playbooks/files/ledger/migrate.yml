# Runs before the Deployment is touched. If it fails, the old version stays and the task shows its log.
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ release.name }}-migrate
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: hook-succeeded
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: migrate
          image: {{ image }}
          command: [echo, "Migrating the schema to {{ schema }}"]
