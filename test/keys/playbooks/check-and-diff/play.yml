- hosts: localhost
  gather_facts: false
  module_defaults:
    ansible.builtin.copy: {mode: "0600"}
  tasks:
    - {command: echo skipped, register: skipped}
    - {command: echo forced, check_mode: false, register: forced, changed_when: false}
    - {command: touch made, args: {creates: made}}
    - {shell: "true", args: {creates: play.yml}}
    - {copy: {dest: out.txt, content: hello}, notify: reload}
    - {template: {src: app.j2, dest: app.conf}}
    - {lineinfile: {path: app.conf, line: "port=80", regexp: ^port}}
    - {file: {path: a/b, state: directory}}
    - block:
        - {copy: {dest: real.txt, content: real}}
        - {stat: {path: real.txt}, register: real}
        - debug: {msg: "{{ ansible_check_mode }} {{ real.stat.mode }}"}
      check_mode: false
    - debug: {msg: "{{ skipped is skipped }} {{ skipped.rc }} {{ forced.stdout }} {{ ansible_diff_mode }} {{ 'out.txt' is exists }}"}
  handlers:
    - {name: reload, command: "true"}
