- hosts: localhost
  gather_facts: false
  tasks:
    - {command: "echo {{ item }}", async: 30, poll: 0, loop: [one, two], register: jobs}
    - async_status: {jid: "{{ item.ansible_job_id }}"}
      loop: "{{ jobs.results }}"
      loop_control: {label: "{{ item.item }}"}
      register: done
      until: done is finished
      retries: 100
      delay: 0.2
    - debug: {msg: "{{ done.results | map(attribute='stdout') | join(',') }}"}
    - async_status: {jid: "{{ jobs.results[0].ansible_job_id }}", mode: cleanup}
    - {async_status: {jid: "{{ jobs.results[0].ansible_job_id }}"}, ignore_errors: true}
    - {shell: "echo x >> tries; wc -l < tries", register: tries, until: tries.stdout | int == 3, retries: "{{ 2 + 3 }}", delay: 0}
    - {command: "false", register: lost, retries: 2, delay: 0, ignore_errors: true}
    - {command: "true", register: never, until: false, retries: 1, delay: 0, failed_when: false, ignore_errors: true}
    - {command: "true", register: zero, until: false, retries: 0, ignore_errors: true}
    - {command: "true", register: broken, until: broken.nope == 1, retries: 1, delay: 0, ignore_errors: true}
    - {command: "false", register: each, until: each.rc == 0, retries: 1, delay: 0, failed_when: false, loop: [1]}
    - debug: {msg: "{{ each is failed }} {{ tries.attempts }} {{ lost.attempts }} {{ never is failed }} {{ zero is failed }} {{ broken is failed }}"}
