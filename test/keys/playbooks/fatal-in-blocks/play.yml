- hosts: all
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - block:
        - {fail: {}, when: inventory_hostname == 'b'}
        - debug: {msg: not reached}
      rescue:
        - debug: {msg: "{{ ansible_failed_task is defined }}"}
      always:
        - debug: {msg: always}
    - {fail: {}, ignore_errors: true, when: inventory_hostname == 'a'}
    - block:
        - {fail: {}, when: inventory_hostname == 'c'}
        - debug: {msg: not reached}
      always:
        - debug: {msg: clean up}
    - debug: {msg: not reached}
- hosts: localhost
  gather_facts: false
  tasks:
    - debug: {msg: next play}
