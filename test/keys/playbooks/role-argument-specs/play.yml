- hosts: all
  gather_facts: false
  tasks:
    - block:
        - include_role: {name: app}
          vars: {replicas: "{{ {'a': 2, 'b': 'many', 'c': '3', 'd': 1}[inventory_hostname] }}", tier: "{{ 'gold' if inventory_hostname == 'd' else 'web' }}"}
      rescue:
        - debug: {msg: "{{ ansible_failed_result.argument_errors | length }} {{ ansible_failed_result.validate_args_context.name }} {{ ansible_failed_result.validate_args_context.argument_spec_name }}"}
    - import_role: {name: app, tasks_from: ports}
      vars: {ports: [{name: http, port: 80}, {name: https, port: "443"}]}
    - import_role: {name: app, tasks_from: ports}
      vars: {ports: [{name: http, prot: 80}]}
      ignore_errors: true
    - import_role: {name: app, rolespec_validate: false}
- hosts: a
  gather_facts: false
  roles:
    - {role: app, replicas: 1, colour: red}
