- hosts: all
  gather_facts: false
  tasks:
    - block:
        - block:
            - {name: Inner, command: "false", when: inventory_hostname != 'c', register: inner}
          rescue:
            - {name: Again, fail: {msg: again}, when: inventory_hostname == 'a'}
          always:
            - debug: {msg: "inner always {{ inner is failed }} {{ ansible_play_hosts | join(',') }}"}
        - debug: {msg: between}
      rescue:
        - debug: {msg: "{{ ansible_failed_task.name }} {{ ansible_failed_result.msg }}"}
    - block:
        - {assert: {that: item < 2, quiet: true}, loop: [1, 2, 3]}
      rescue:
        - debug: {msg: "{{ ansible_failed_result.results | select('failed') | length }}"}
    - block:
        - debug: {msg: body}
      always:
        - {fail: {}, when: inventory_hostname == 'a'}
        - debug: {msg: rest of always}
    - block:
        - {debug: {msg: "{{ nope }}"}, when: inventory_hostname == 'b'}
      always:
        - block:
            - fail:
          rescue:
            - debug: {msg: rescued in always}
        - include_tasks: cleanup.yml
    - debug: {msg: "{{ ansible_play_hosts | join(',') }}"}
