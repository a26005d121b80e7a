- hosts: clusters
  gather_facts: false
  tasks:
    - add_host: {name: "edge-{{ item }}", groups: [edge, clusters], region: "r{{ item }}"}
      loop: [1, 2]
    - group_by: {key: "tier_{{ tier }}", parents: tiers}
    - {lineinfile: {path: hosts.ini, line: late tier=gold}, run_once: true}
    - meta: refresh_inventory
    - debug: {msg: "{{ groups.clusters | sort | join(',') }} {{ group_names | join(',') }} {{ quota }}"}
- hosts: edge:tiers:late:!west
  gather_facts: false
  order: reverse_sorted
  tasks:
    - debug: {msg: "{{ region | default('none') }} {{ quota }} {{ ansible_play_batch | join(',') }} {{ inventory_file | default('unset', true) | basename }}"}
