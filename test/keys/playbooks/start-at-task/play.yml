# Recorded from 2.17, since 2.20.3 passes over the named task.
- hosts: all
  gather_facts: false
  tasks:
    - {name: Before, fail: {}}
    - {name: Always before, debug: {msg: always}, tags: always}
- hosts: all
  gather_facts: false
  roles: [app]
  tasks:
    - {name: After, debug: {msg: "after"}}
- hosts: a
  gather_facts: false
  tasks:
    - {name: Last, debug: {msg: last}}
