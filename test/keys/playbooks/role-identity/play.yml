- hosts: localhost
  gather_facts: false
  roles:
    - base
    - {role: base, tags: again}
    - {role: base, flavour: param}
    - {role: base, flavour: param}
    - {role: base, vars: {flavour: entry}}
    - web
    - db
  tasks:
    - include_role: {name: base}
    - include_role: {name: base, allow_duplicates: false}
    - include_role: {name: base, allow_duplicates: false}
    - include_role: {name: base, allow_duplicates: false}
      vars: {flavour: included}
    - import_role: {name: base, allow_duplicates: false, vars_from: other}
    - include_role: {name: web}
    - debug: {msg: "{{ flavour }} {{ role_names | sort | join(',') }} / {{ ansible_dependent_role_names | sort | join(',') }}"}
