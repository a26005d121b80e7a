# What most plays use. The last task fails at the stand-in for kubectl.
- hosts: localhost
  gather_facts: false
  vars: { names: [a, b] }
  tasks:
    - name: Work something out
      set_fact:
        joined: "{{ (names[0] ~ item) | upper | replace('A', 'b') }}"
      when: names | length > 1 and item in names
      loop: '{{ names }}'
    - debug: { msg: 'It is {{ joined }}.' }
    - kubernetes.core.k8s: { definition: { kind: Namespace, metadata: { name: a } } }
      check_mode: true
      register: result
      ignore_errors: true
