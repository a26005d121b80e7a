- hosts: a,b,c
  gather_facts: false
  force_handlers: true
  tasks:
    - {debug: {msg: edit}, changed_when: true, notify: [check, restart]}
    - {fail: {msg: broken}, when: inventory_hostname == 'a'}
  post_tasks:
    - debug: {msg: post}
  handlers:
    - {name: check, fail: {msg: bad config}, when: inventory_hostname == 'b'}
    - {name: restart, debug: {msg: restart}}
- hosts: all
  gather_facts: false
  tasks:
    - block:
        - {debug: {msg: edit}, changed_when: true, notify: [check, restart]}
        - meta: flush_handlers
        - debug: {msg: flushed}
      rescue:
        - debug: {msg: "rescued {{ ansible_failed_task.name }}"}
      always:
        - debug: {msg: always}
    - {command: "false", ignore_errors: true, notify: ignored}
    - {debug: {msg: once}, run_once: true, changed_when: true, notify: once}
  handlers:
    - {name: check, fail: {msg: bad config}, when: inventory_hostname == 'c'}
    - {name: restart, debug: {msg: restart}}
    - {name: ignored, debug: {msg: ignored}}
    - {name: once, debug: {msg: once}}
