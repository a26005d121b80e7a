- hosts: all
  gather_facts: false
  tasks:
    - debug: {msg: "{{ level }} {{ rank | default('-') }} {{ port | default('-') | type_debug }} {{ flag | default('-') | type_debug }} {{ group_names | join(',') }} {{ inventory_hostname_short }} {{ ansible_host }} {{ ansible_port | default('-') }}"}
    - debug: {msg: "{{ inventory_file | basename }} {{ inventory_dir | default('none', true) | basename }} {{ url | default('-') }}"}
- hosts: ["prod[0]", "~^node0[2-3]", "&prod"]
  gather_facts: false
  tasks:
    - debug: {msg: "{{ groups.prod | map('extract', hostvars, 'url') | join(' ') }} {{ query('inventory_hostnames', 'all:!prod') | join(',') }}"}
    - debug: {msg: "{{ ansible_host }} {{ inventory_hostname }} {{ level }}"}
      delegate_to: gateway
