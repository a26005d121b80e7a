- hosts: all
  gather_facts: false
  tasks:
    - include_role: {name: site}
      loop: [shop, blog]
      loop_control: {loop_var: site}
    - meta: flush_handlers
    - import_role: {name: site}
      vars: {site: wiki}
    - include_role: {name: site}
      vars: {site: docs}
      when: inventory_hostname == 'a'
