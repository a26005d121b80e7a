# What most plays use. Its cluster is the stand-in for kubectl.
- hosts: localhost
  gather_facts: false
  collections: [kubernetes.core]
  vars: { names: [a, b] }
  tasks:
    - name: Work something out
      set_fact:
        joined: "{{ (names[0] ~ item) | upper | replace('A', 'b') }}"
      when: names | length > 1 and item in names
      loop: '{{ names }}'
    - debug: { msg: 'It is {{ joined }}.' }
    - kubernetes.core.k8s: { definition: { kind: ConfigMap, metadata: { name: '{{ item }}', namespace: a } } }
      loop: '{{ names }}'
      ignore_errors: true
    - kubernetes.core.k8s: { definition: { kind: Secret, metadata: { name: a, namespace: a }, stringData: { a: b } } }
      register: result
      ignore_errors: true
    - include_role: { name: app }
