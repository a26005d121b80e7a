- hosts: "{{ target }}"
  vars: {colour: own}
  roles: [near]
  tasks:
    - debug: {msg: "{{ colour }} {{ playbook_dir | basename }} {{ beside | default('unset') }}"}
    - set_fact: {first_done: true}
