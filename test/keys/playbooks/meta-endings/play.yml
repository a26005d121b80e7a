- hosts: all
  gather_facts: false
  roles: [guarded]
  tasks:
    - include_role: {name: guarded}
    - {debug: {msg: edit}, changed_when: true, notify: restart}
    - block:
        - {meta: end_host, when: inventory_hostname == 'b'}
      always:
        - debug: {msg: "{{ ansible_play_hosts | join(',') }} {{ ansible_play_batch | join(',') }}"}
    - {fail: {}, when: inventory_hostname == 'c'}
    - meta: clear_host_errors
    - debug: {msg: cleared}
  handlers:
    - {name: restart, debug: {msg: restart}}
- hosts: all
  gather_facts: false
  serial: 2
  tasks:
    - {set_fact: {kept: 1, cacheable: true}}
    - meta: clear_facts
    - debug: {msg: "{{ kept }} {{ ansible_facts | length }}"}
    - {meta: end_batch, when: "'a' in ansible_play_batch"}
    - debug: {msg: second batch}
