- hosts: all
  gather_facts: false
  vars: {service: api}
  pre_tasks:
    - {debug: {msg: pre}, changed_when: true, notify: restart}
  roles: [one, two]
  tasks:
    - {debug: {msg: qualified}, changed_when: true, notify: ["one : reload", config changed]}
    - meta: flush_handlers
      when: inventory_hostname == 'a'
    - {debug: {msg: templated}, changed_when: true, notify: "bounce {{ service }}"}
    - block:
        - {debug: {msg: "{{ item }}"}, loop: [1, 2], changed_when: item == 2}
      notify: from file
    - include_role: {name: three}
  post_tasks:
    - {debug: {msg: post}, changed_when: true, notify: [late, imported, in block]}
  handlers:
    - {name: restart, debug: {msg: play first}}
    - {name: restart, debug: {msg: play second}}
    - {name: "bounce {{ service }}", debug: {msg: bounced}, changed_when: true, notify: chained}
    - {name: chained, debug: {msg: chained}, changed_when: true, notify: restart}
    - {debug: {msg: nameless}, listen: [config changed]}
    - {name: from file, include_tasks: extra.yml}
    - import_tasks: imported.yml
    - block:
        - {name: in block, debug: {msg: in block}}
      when: inventory_hostname == 'b'
