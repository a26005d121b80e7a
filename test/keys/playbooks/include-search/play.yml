- hosts: localhost
  gather_facts: false
  roles: [app]
  tasks:
    - include_tasks: parts/first.yml
    - include_tasks: {file: "parts/{{ item }}.yml"}
      loop: [second, empty]
    - include_tasks: "{{ item }}"
      with_first_found: [{files: [missing.yml, second.yml], paths: [parts]}]
    - include_tasks: parts/second.yml
      register: included
    - debug: {msg: "{{ included.keys() | sort | join(',') }}"}
    - include_tasks: nowhere.yml
      ignore_errors: true
    - debug: {msg: after}
