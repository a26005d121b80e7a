- hosts: localhost
  gather_facts: false
  vars: {apps: [{name: api, ports: [80, 443]}, {name: db, ports: [5432], off: true}]}
  tasks:
    - {tempfile: {state: directory}, register: work}
    - block:
        - {template: {src: app.j2, dest: "{{ work.path }}/{{ item.name }}.yml", lstrip_blocks: true}, loop: "{{ apps + apps }}", loop_control: {label: "{{ item.name }}"}}
        - {find: {paths: "{{ work.path }}", patterns: "*.yml"}, register: found}
        - {slurp: {src: "{{ item }}"}, loop: "{{ found.files | map(attribute='path') | sort }}", register: read}
        - debug: {msg: "{{ read.results | map(attribute='content') | map('b64decode') | map('from_yaml') | list }}!"}
        - {debug: {msg: "{{ item.0.name }}:{{ item.1 }}"}, with_subelements: ["{{ apps }}", ports]}
        - {debug: {msg: "{{ item }}"}, with_sequence: start=1 end=3 stride=2 format=n%02d}
        - {debug: {msg: "{{ item }}"}, with_items: [[a, b], c]}
        - {debug: {msg: "{{ item }}"}, with_fileglob: nothing/*}
        - {blockinfile: {path: "{{ work.path }}/api.yml", block: "extra: 1"}, loop: [1, 2]}
        - {replace: {path: "{{ work.path }}/api.yml", regexp: '^(extra): \d', replace: '\1: 2'}}
        - {shell: {cmd: cat, stdin: piped, chdir: "{{ work.path }}"}, register: piped}
        - {command: {argv: [printf, "%s", "a b"]}, register: argv}
        - debug: {msg: "{{ piped.stdout }} {{ argv.stdout_lines }} {{ (lookup('file', work.path ~ '/api.yml') | from_yaml).extra }}"}
      always:
        - file: {path: "{{ work.path }}", state: absent}
