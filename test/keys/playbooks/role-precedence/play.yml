- hosts: localhost
  gather_facts: false
  vars: {a: play, b: play, c: play, d: play, e: play, top: play}
  pre_tasks:
    - debug: &show {msg: "{{ a }} {{ b }} {{ c }} {{ d }} {{ e }} {{ f | default('-') }} {{ g | default('-') }} {{ top }}"}
  roles:
    - {role: outer, a: param, vars: {b: entry, c: entry, g: entry}}
    - later
  tasks:
    - debug: *show
    - set_fact: {a: fact, b: fact, d: fact}
    - include_role: {name: inner}
      vars: {a: include, c: include}
    - import_role: {name: inner}
      vars: {a: import, c: import, e: import}
    - debug: *show
    - block:
        - include_role: {name: later, apply: {vars: {e: applied}}}
      vars: {c: block}
