- hosts: localhost
  gather_facts: false
  vars: {name_: web, items_: [], word: "false", expr: "1 == 2", n: 0, conf: {on: ""}, nothing: null, field: name_, partial: {ok: 1, bad: "{{ nope }}"}}
  tasks:
    - {debug: {msg: text}, when: name_}
    - {debug: {msg: empty list}, when: items_}
    - {debug: {msg: word}, when: word}
    - {debug: {msg: word as bool}, when: word | bool}
    - {debug: {msg: expression}, when: expr}
    - {debug: {msg: wrapped expression}, when: "{{ expr }}"}
    - {debug: {msg: number}, when: n}
    - {debug: {msg: nothing}, when: nothing}
    - {debug: {msg: embedded}, when: "'{{ name_ }}' == 'web' and {{ n }} < 1"}
    - {debug: {msg: indirect}, when: "{{ field }} is defined"}
    - {debug: {msg: search}, when: name_ | regex_search('^w')}
    - {debug: {msg: empty text}, when: ""}
    - {debug: {msg: literal number}, when: 1}
    - {assert: {that: ["name_", "{{ n }} == 0", "name_ | length"]}}
    - {command: echo out, register: out, changed_when: out.stdout, failed_when: out.stderr}
    - {debug: {msg: "{{ 'maybe' | bool }} {{ 2 | bool }} {{ nothing | bool }}"}}
    - {debug: {msg: partial}, when: partial is defined}
    - {debug: {msg: "{{ partial | default('fallback') }}"}, ignore_errors: true}
    - {debug: {msg: "{{ '{{ name_ }}' }} {{ lookup('vars', '{{ field }}') }}"}}
    - {debug: {msg: "{{ lookup('env', 'NO_SUCH_{{ name_ }}') | default('unset', true) }}"}}
    - {debug: {msg: "{{ nothing | default('d') }}|{{ nothing | string }}|{{ nothing | regex_replace('o', '0') }}|{{ '' | from_yaml }}"}}
