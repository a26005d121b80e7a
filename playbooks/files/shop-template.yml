apiVersion: template.openshift.io/v1
kind: Template
metadata:
  name: shop
labels:
  app: shop
parameters:
  - name: REPLICAS
    value: "1"
  - name: IMAGE
    value: registry.example.com/shop:1.0
objects:
  - apiVersion: v1
    kind: ServiceAccount
    metadata: {name: shop}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: shop}
    spec:
      replicas: ${{REPLICAS}}
      selector:
        matchLabels: {app: shop}
      template:
        metadata:
          labels: {app: shop}
        spec:
          serviceAccountName: shop
          containers:
            - name: web
              image: ${IMAGE}
              envFrom: [{secretRef: {name: payments}}]
  - apiVersion: v1
    kind: Service
    metadata: {name: shop}
    spec:
      selector: {app: shop}
      ports: [{port: 8080}]
