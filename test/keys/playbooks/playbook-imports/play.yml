- import_playbook: "plays/{{ stage }}.yml"
  vars: {colour: imported, target: localhost}
- ansible.builtin.import_playbook: plays/prod.yml
  vars: {target: localhost}
  when: first_done is undefined
- hosts: nothing
  tasks: [{fail: {}}]
- name: "Report for {{ stage }}"
  hosts: 127.0.0.1
  gather_facts: false
  vars_prompt:
    - {name: release, default: stable, private: false}
    - {name: stage}
  tasks:
    - name: "Release of {{ stage }}"
      debug: {msg: "{{ release }} {{ ansible_play_name }} {{ colour | default('unset') }} {{ first_done | default('unset') }} {{ inventory_hostname }}"}
