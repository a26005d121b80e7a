- hosts: clusters
  gather_facts: false
  vars: {play_only: 1}
  module_defaults:
    debug: {msg: by default}
  tasks:
    - debug:
    - {command: "echo {{ context }}", register: current, changed_when: false}
    - set_fact: {endpoint: "{{ url }}/healthz"}
    - {set_fact: {leader: "{{ inventory_hostname }}"}, run_once: true, when: inventory_hostname == 'west'}
    - {command: "echo {{ context }} {{ ansible_connection }}", delegate_to: localhost, register: delegated}
    - debug: {msg: ["{{ delegated.stdout }}", "{{ leader | default(none) }}", "{{ vars.context }}", "{{ 'play_only' in hostvars[inventory_hostname] }}"]}
- hosts: localhost
  gather_facts: false
  tasks:
    - debug:
        msg:
          - "{{ groups.clusters | map('extract', hostvars, ['current', 'stdout']) }}"
          - "{{ hostvars | dict2items | selectattr('value.endpoint', 'defined') | map(attribute='value.endpoint') }}"
          - "{{ hostvars.keys() | list }}"
          - "{{ [hostvars.nowhere is defined, hostvars.localhost.inventory_hostname, hostvars.outside.group_names, group_names] }}"
          - "{{ groups }}"
          - "{{ query('varnames', '^ansible_play_h') | sort }}"
