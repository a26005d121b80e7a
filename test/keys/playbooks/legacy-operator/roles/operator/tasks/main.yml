- set_fact:
    definition: "{{ lookup('template', 'deployment.yaml.j2') | from_yaml }}"
    replicas: "{{ merged.replicas | int }}"
    names: []
    block_text: |
      {{ merged.labels }}
    folded: >-
      {%- set out = [] -%}
      {%- for k in merged | sort -%}{{ out.append(k) }}{%- endfor -%}
      {{ out }}
- set_fact: {names: "{{ names }} + ['{{ item }}']"}
  loop: [a]
- debug: {msg: "{{ definition.spec }} {{ definition.metadata.annotations }} {{ replicas is string }} {{ selector }} {{ names is string }} {{ block_text is mapping }} {{ folded | length }}"}
- {debug: {msg: tls}, when: merged.tls}
- {debug: {msg: "{{ item.key }}"}, with_dict: "{{ merged.labels }}"}
- {debug: {msg: "{{ item }}"}, with_items: "{{ selector }}"}
- {debug: {msg: "{{ replicas + 1 }}"}, ignore_errors: true}
- copy: {dest: out.json, content: "{{ merged.labels }}"}
- debug: {msg: "{{ lookup('file', 'out.json') | replace('\"', '') }}!"}
- set_fact: {again: "{{ lookup('file', 'out.json') }}", decoded: "{{ merged.labels | to_json | b64encode | b64decode }}"}
- debug: {msg: "{{ again is mapping }} {{ decoded is mapping }}"}
