- name: Rolling update
  hosts: all
  gather_facts: false
  serial: [1, "30%", 4]
  max_fail_percentage: 49
  tasks:
    - {debug: {msg: "{{ ansible_play_batch | join(',') }} of {{ ansible_play_hosts | length }}"}, run_once: true}
    - {debug: {msg: update}, changed_when: true, notify: restart}
    - {fail: {}, when: "inventory_hostname in ['n4', 'n5']"}
    - debug: {msg: "{{ ansible_play_hosts_all | difference(ansible_play_hosts) | sort | join(',') }}"}
  handlers:
    - {name: restart, debug: {msg: restart}}
- hosts: localhost
  gather_facts: false
  tasks:
    - debug: {msg: report}
