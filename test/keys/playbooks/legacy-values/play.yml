- hosts: localhost
  gather_facts: false
  vars:
    - count: 2
    - spec: {a: 1, b: [x]}
      nothing: null
      as_json: "{{ spec | to_json }}"
      handed_on: "{{ as_json }}"
      defaulted: "{{ as_json | default('') }}"
      trimmed: "{{ as_json | trim }}"
      sum: "{{ count + 1 }}"
      lone: "{{ count }}"
      member: "{{ spec.a }}"
      null_literal: "{{ none }}"
      null_lone: "{{ nothing }}"
      pair: "{{ (1, 2) }}"
      built: "[{% for n in range(count) %}'n{{ n }}',{% endfor %}]"
      spaced: " {{ spec }}"
      joined: "{{ spec.b }} + {{ spec.b }}"
      truth: "{% if count > 1 %}True{% else %}False{% endif %}"
      lower: "{% if count > 1 %}true{% endif %}"
      ranged: "{{ range(2) }}"
      keys: "{{ spec.keys() }}"
      mapped: "{{ spec.b | map('upper') }}"
      pairs: "{{ spec | dictsort }}"
  tasks:
    - debug: {msg: "{{ item }} is {{ 'text' if lookup('vars', item) is string else lookup('vars', item) | type_debug }}"}
      loop: [as_json, handed_on, defaulted, trimmed, sum, lone, member, null_literal, null_lone, pair, built, spaced, joined, truth, lower, mapped, pairs]
    - set_fact: {flag: "yes", word: "on", number: "{{ count * 2 }}", stored: "{{ spec | to_json }}", parsed: "{{ lookup('template', 'spec.j2') }}", raw: "{{ lookup('template', 'spec.j2', convert_data=false) | string }}"}
    - debug: {msg: "{{ flag }} {{ word }} {{ number is string }} {{ stored is string }} {{ parsed is mapping }} {{ raw is string }} {{ (stored | from_json).a }}"}
    - debug: {msg: "[{{ nothing }}] {{ [nothing] }} {{ ansible_version.minor }} {{ ranged | string | length > 0 }}"}
    - debug: {msg: "{{ item }}!"}
      with_items: "{{ spec.keys() | list }}"
    - debug: {msg: "{{ item }}!"}
      loop: "{{ range(1, 3) }}"
      ignore_errors: true
