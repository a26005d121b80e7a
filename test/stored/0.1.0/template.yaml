apiVersion: template.openshift.io/v1
kind: Template
metadata: {name: shop}
parameters: [{name: colour}, {name: DRAWN, generate: expression, from: '[a-z]{12}'}]
objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: template}, data: {colour: '${colour}', drawn: '${DRAWN}'}}]
