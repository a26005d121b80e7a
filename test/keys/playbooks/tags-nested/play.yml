- hosts: localhost
  tags: site
  gather_facts: false
  vars: {extra_tags: [deploy]}
  roles:
    - {role: app, tags: deploy}
    - {role: app, tags: other}
  tasks:
    - {debug: {msg: templated tag}, tags: "{{ extra_tags }}"}
    - {debug: {msg: comma}, tags: "one, deploy"}
    - {debug: {msg: never but asked}, tags: [never, debug]}
    - {debug: {msg: always but slow}, tags: [always, slow]}
    - {include_tasks: part.yml, tags: deploy}
    - {include_tasks: {file: part.yml, apply: {tags: deploy}}, tags: always}
    - {include_role: {name: app}, tags: deploy}
    - block:
        - include_tasks: part.yml
        - fail:
      rescue:
        - debug: {msg: rescue}
        - {debug: {msg: slow rescue}, tags: slow}
      tags: deploy
    - meta: end_play
    - {debug: {msg: "{{ ansible_run_tags | sort | join(',') }} {{ ansible_skip_tags | join(',') }}"}, tags: debug}
- import_playbook: other.yml
  tags: deploy
