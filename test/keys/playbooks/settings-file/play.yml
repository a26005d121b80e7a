- hosts: all
  roles: [app]
  tasks:
    - debug: {msg: "{{ secret_size | default('private') }} {{ ansible_system is defined }} {{ ansible_facts.system is defined }} {{ ansible_config_file | basename }}"}
    - {debug: {msg: edit}, changed_when: true, notify: nobody}
    - {debug: {msg: skipped}, when: false}
    - {debug: {msg: slow}, tags: slow}
- hosts: all
  tasks:
    - debug: {msg: "{{ lookup('template', 'header.j2') | trim }}"}
    - {debug: {msg: edit}, changed_when: true, notify: restart}
    - fail:
  handlers:
    - {name: restart, debug: {msg: forced}}
