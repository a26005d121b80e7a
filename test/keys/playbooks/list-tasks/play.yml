- name: Site
  hosts: localhost
  tags: site
  pre_tasks:
    - {name: "Prepare {{ thing }}", debug: {}, tags: [b, a]}
  roles: [{role: app, tags: app}]
  tasks:
    - name: Group
      block: [{name: Inside, debug: {}}]
      rescue: [{name: Rescue, debug: {}, tags: rescue}]
      always: [{name: Always, debug: {}}]
    - include_role: {name: app}
    - {name: Named include, include_role: {name: app}}
    - import_role: {name: app}
    - ansible.builtin.include_tasks: part.yml
    - meta: flush_handlers
    - {name: Hidden, debug: {}, tags: [never, hidden]}
    - {name: Slow, debug: {}, tags: slow}
