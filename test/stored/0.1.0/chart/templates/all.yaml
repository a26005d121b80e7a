apiVersion: v1
kind: ConfigMap
metadata: {name: chart}
data: {colour: {{ .Values.colour }}, drawn: {{ randAlpha 12 }}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: hook, annotations: {helm.sh/hook: post-upgrade}}
