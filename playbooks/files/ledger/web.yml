apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ release.name }}
spec:
  selector:
    matchLabels: {app: {{ release.name }}}
  template:
    metadata:
      labels: {app: {{ release.name }}}
    spec:
      containers:
        - name: web
          image: {{ image }}
          command: [httpd, -f, -p, "8080"]
          env:
            - {name: SCHEMA, value: "{{ schema }}"}
