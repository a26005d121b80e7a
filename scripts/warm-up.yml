# What most plays use. The build gives it no kubeconfig, so the last task fails before it reaches any cluster.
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
    - kubernetes.core.k8s: { kind: Namespace, name: a, kubeconfig: no-such-file }
      check_mode: true
      register: result
      ignore_errors: true
