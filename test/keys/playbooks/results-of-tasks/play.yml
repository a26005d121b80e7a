- hosts: localhost
  gather_facts: false
  tasks:
    - {command: "false", register: tolerated, failed_when: "tolerated.rc not in [0, 1]"}
    - {command: "true", register: passed_over, when: false}
    - {shell: "echo out; echo err >&2; exit 3", register: broke, ignore_errors: true}
    - {command: no-such-program, register: absent, ignore_errors: true}
    - {assert: {that: [true, 1 > 2], fail_msg: nope}, register: asserted, ignore_errors: true}
    - {set_fact: a=1 b=yes c="x y", register: stored}
    - {ping: {data: hello}, register: pinged}
    - {pause: {seconds: 0}, when: false}
    - {command: sleep 30, timeout: 1, register: slow, ignore_errors: true}
    - debug:
        msg:
          - "{{ [tolerated.failed, tolerated.failed_when_result, tolerated is changed] }}"
          - "{{ passed_over }}"
          - "{{ [broke.rc, broke.stdout_lines, broke.stderr, broke is changed, broke.cmd] }}"
          - "{{ [absent.rc, absent is changed] }}"
          - "{{ [asserted.assertion, asserted.evaluated_to, asserted.msg] }}"
          - "{{ stored }}"
          - "{{ [pinged.ping, slow is timedout, slow.timedout.period] }}"
    - {set_stats: {data: {deployed: 1}}}
