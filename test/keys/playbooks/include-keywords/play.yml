- hosts: all
  gather_facts: false
  environment: {LEVEL: play}
  tasks:
    - include_tasks: flip.yml
      when: done is undefined
    - set_fact: {done: false}
    - import_tasks: flip.yml
      when: not done
    - include_tasks: {file: env.yml, apply: {environment: {LEVEL: applied}, ignore_errors: true}}
    - import_tasks: env.yml
      environment: {OTHER: import}
      ignore_errors: true
    - include_tasks: per-item.yml
      loop: "{{ [1, 2] if inventory_hostname == 'a' else [2, 3] }}"
      loop_control: {loop_var: outer, index_var: n}
    - include_tasks: per-item.yml
      vars: {outer: once, n: 0}
      run_once: true
    - include_tasks: countdown.yml
    - block:
        - include_tasks: env.yml
      rescue:
        - debug: {msg: "{{ ansible_failed_task.action }} {{ ansible_failed_result.rc }}"}
    - include_tasks: env.yml
      ignore_errors: true
