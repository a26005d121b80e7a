apiVersion: template.openshift.io/v1
kind: Template
metadata:
  name: guestbook
labels:
  app: guestbook
parameters:
  - name: REPLICAS
    value: "1"
  - name: IMAGE
    value: registry.example.com/guestbook:1.0
  - name: ADMIN_PASSWORD
    description: Drawn on the first run, and read back from the Secret after that.
    generate: expression
    from: "[a-zA-Z0-9]{24}"
objects:
  - apiVersion: v1
    kind: Secret
    metadata: {name: guestbook}
    stringData:
      ADMIN_PASSWORD: ${ADMIN_PASSWORD}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: guestbook}
    spec:
      replicas: ${{REPLICAS}}
      selector:
        matchLabels: {app: guestbook}
      template:
        metadata:
          labels: {app: guestbook}
        spec:
          containers:
            - name: web
              image: ${IMAGE}
              envFrom: [{secretRef: {name: guestbook}}]
  - apiVersion: v1
    kind: Service
    metadata: {name: guestbook}
    spec:
      selector: {app: guestbook}
      ports: [{port: 8080}]
  - apiVersion: route.openshift.io/v1
    kind: Route
    metadata: {name: guestbook}
    spec:
      to: {kind: Service, name: guestbook}
