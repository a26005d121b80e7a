meta: {name: demo, namespace: apps}
spec: {replicas: "3", labels: {team: shop}, extra_env: "- name: A\n  value: '1'\n"}
