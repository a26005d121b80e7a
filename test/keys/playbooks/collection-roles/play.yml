- hosts: localhost
  gather_facts: false
  collections: [acme.platform]
  roles: [web, acme.platform.web]
  tasks:
    - include_role: {name: acme.platform.web, tasks_from: extra.yml, public: true, defaults_from: small}
    - debug: {msg: "{{ size }} {{ ansible_play_role_names | unique | join(',') }}"}
    - {debug: {msg: edit}, changed_when: true, notify: "acme.platform.web : restart"}
- import_playbook: acme.platform.verify
