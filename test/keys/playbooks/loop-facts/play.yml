- hosts: all
  gather_facts: false
  tasks:
    - set_fact: {seen: "{{ seen | default([]) + [item] }}"}
      loop: [1, 2, 3, 4]
      when: item != 2 and seen | default([]) | length < 2
    - set_fact: {partial: "{{ item }}"}
      loop: [1, 2]
      failed_when: item == 2
      ignore_errors: true
    - set_fact: {single: 1}
      failed_when: true
      ignore_errors: true
    - debug: {msg: "{{ seen }} {{ partial | default('unset') }} {{ single | default('unset') }}"}
    - command: "echo {{ item }}"
      loop: [x, y, z]
      register: echoed
      changed_when: echoed.stdout == 'y'
      loop_control: {break_when: echoed.stdout == 'y', index_var: n, extended: true, extended_allitems: false}
    - debug: {msg: "{{ echoed.results | map(attribute='n') | list }} {{ echoed.msg }} {{ echoed.results[0].ansible_loop.keys() | sort | join(',') }}"}
    - {debug: {msg: never}, loop: [], register: empty}
    - {debug: {msg: never}, loop: [1], when: false, register: skipped}
    - debug: {msg: "{{ empty.keys() | sort | join(',') }} {{ skipped.keys() | sort | join(',') }} {{ skipped.results[0].keys() | sort | join(',') }}"}
    - {debug: {msg: never}, loop: "{{ missing }}", when: missing is defined}
    - {debug: {msg: never}, loop: "{{ missing }}", when: item > 1, ignore_errors: true}
    - {debug: {msg: "{{ item }}"}, loop: text, ignore_errors: true}
    - set_fact: {"owner_{{ item }}": "{{ inventory_hostname }}", cacheable: true}
      delegate_to: "{{ item }}"
      delegate_facts: true
      loop: "{{ ansible_play_hosts }}"
      run_once: true
    - debug: {msg: "{{ owner_a | default('-') }} {{ owner_b | default('-') }} {{ ansible_facts | select('match', 'owner') | sort | join(',') }}"}
