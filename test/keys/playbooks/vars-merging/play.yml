- hosts: localhost
  gather_facts: false
  vars:
    env: prod
    app: {name: shop, limits: {cpu: 1}}
  vars_files:
    - [vars/missing.yml, "vars/{{ env }}.yml"]
  roles: [app]
  tasks:
    - include_vars: {dir: conf, extensions: [yml], ignore_files: [skip.yml]}
    - include_vars: {file: conf/b.yml, name: scoped}
    - set_fact: {db: {user: fact}}
    - debug: {msg: "{{ app | to_json(sort_keys=true) | replace('\"', '') }} {{ db | dictsort }} {{ scoped }} {{ count | type_debug }}"}
    - debug: {msg: "{{ db | dictsort }}"}
      vars: {db: {task: true}}
