- name: Deploy
  hosts: localhost
  gather_facts: false
  validate_argspec: true
  tasks:
    - debug: {msg: "{{ replicas }}"}
- hosts: localhost
  gather_facts: false
  validate_argspec: false
  tasks:
    - debug: {msg: unchecked}
- hosts: localhost
  gather_facts: false
  validate_argspec: teardown
  tasks:
    - debug: {msg: not reached}
