# The operator watches its own namespace, so a Role is enough.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: site-operator
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: site-operator
rules:
  - { apiGroups: [web.example.com], resources: [sites], verbs: [get, list, watch] }
  - { apiGroups: [web.example.com], resources: [sites/status], verbs: [get, patch] }
  # What the role makes. `list` and `watch` let the operator repair it.
  - { apiGroups: [""], resources: [configmaps, services], verbs: [get, list, watch, create, patch] }
  - { apiGroups: [apps], resources: [deployments], verbs: [get, list, watch, create, patch] }
  - { apiGroups: [""], resources: [events], verbs: [create] }
  - { apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: site-operator
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: site-operator }
subjects:
  - { kind: ServiceAccount, name: site-operator }
