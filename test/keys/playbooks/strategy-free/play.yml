- hosts: a
  strategy: free
  gather_facts: false
  tasks:
    - {debug: {msg: edit}, changed_when: true, notify: restart}
    - include_role: {name: app}
    - block: [{fail: {}}]
      rescue: [{debug: {msg: rescued}}]
  handlers:
    - {name: restart, debug: {msg: restart}}
- hosts: all
  gather_facts: false
  tasks:
    - {include_role: {name: "{{ 'app' if inventory_hostname == 'a' else 'absent' }}"}}
    - debug: {msg: "{{ ansible_forks }} {{ ansible_play_hosts | join(',') }}"}
