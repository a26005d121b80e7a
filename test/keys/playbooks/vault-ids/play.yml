- hosts: all
  gather_facts: false
  vars_files: [inline.yml]
  tasks:
    - include_vars: sealed.yml
    - assert:
        that:
          - token == 'inline-token'
          - token | length == 12
          - token is vault_encrypted
          - nested.list[0] | upper == 'INLINE-TOKEN'
          - group_secret == 'for-a'
          - from_extra == 'extra-secret'
          - included == [1, 2]
          - lookup('file', 'sealed.txt') | length == 18
          - lookup('template', 'files/sealed.txt') | trim == 'sealed 2'
          - ('text' | vault('phrase') | unvault('phrase')) == 'text'
    - copy: {src: sealed.txt, dest: plain.txt}
    - copy: {src: sealed.txt, dest: raw.txt, decrypt: false}
    - assert: {that: ["'plain.txt' is not vaulted_file", "'raw.txt' is vaulted_file"]}
    - {debug: {msg: "{{ foreign }}"}, ignore_errors: true}
    - include_tasks: tasks.yml
