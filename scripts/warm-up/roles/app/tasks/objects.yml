- k8s:
    definition: "{{ lookup('template', template) | from_yaml }}"
  register: written
  until: written.result is defined
  retries: 0
- k8s: { template: '{{ item }}', apply: true }
  with_items: ['{{ template }}']
- k8s: { state: absent, kind: Secret, namespace: a, name: none }
