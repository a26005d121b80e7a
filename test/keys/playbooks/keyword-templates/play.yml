- hosts: all
  gather_facts: false
  vars:
    lenient: "yes"
    proxy: {HTTP_NOTE: via, COUNT: 3, STRICT: true}
    copy_args: {dest: "{{ inventory_hostname }}.txt", content: hi}
    conditions: [true, "1 == 1"]
  tasks:
    - {fail: {}, ignore_errors: "{{ lenient }}"}
    - {fail: {}, ignore_errors: "{{ item }}", loop: [true, true]}
    - {shell: 'echo "$HTTP_NOTE $COUNT $STRICT $MORE"', environment: ["{{ proxy }}", {MORE: "{{ inventory_hostname }}"}], register: out}
    - debug: msg="{{ out.stdout }}"
    - copy: "{{ copy_args }}"
    - {copy: {mode: "{{ missing | default(omit) }}"}, args: "{{ copy_args }}"}
    - local_action: command echo local chdir=/
    - action: {module: debug, msg: by action}
    - {action: debug msg=inline, delegate_to: "{{ omit }}"}
    - {debug: {msg: hidden}, no_log: "{{ inventory_hostname == 'a' }}"}
    - {command: "true", check_mode: "{{ inventory_hostname == 'a' }}", become: "{{ false }}", throttle: 1}
    - {debug: {msg: wrapped}, when: "{{ lenient | bool }}"}
    - {debug: {msg: null when}, when: }
    - {debug: {msg: quiet, verbosity: 1}, register: quiet}
    - {debug: {msg: "{{ quiet is skipped }}"}, changed_when: [true, false], failed_when: []}
    - {debug: {msg: bad}, changed_when: nope.x, ignore_errors: true}
    - {debug: {msg: bad}, when: nope.x, ignore_errors: true, register: bad}
    - {debug: {msg: bad}, environment: "{{ nope }}", when: false}
    - {debug: {msg: "{{ bad is failed }}"}, run_once: "{{ true }}", register: shared}
    - {debug: {msg: "{{ shared.msg }}"}, vars: {inventory_hostname: other}}
    - {debug: {var: nope}}
    - {set_fact: {"not valid": 1}, ignore_errors: true}
