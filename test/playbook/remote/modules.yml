# Each document is a playbook, after its name and flags. Each host has a folder, `dir`, that holds a file named `old`.
--- # files in batches, with handlers # --diff
- hosts: all
  serial: [1, 2]
  tasks:
    - {template: {src: host.j2, dest: '{{ dir }}/', mode: '0640'}, notify: note}
    - {copy: {content: "old\n", dest: '{{ dir }}/old', mode: '0644'}, notify: never}
    - {lineinfile: {path: '{{ dir }}/old', line: '{{ item }}'}, loop: [old, new], register: lines, when: inventory_hostname == 'b'}
    - {assert: {that: "lines.results[1].invocation.module_args.line == 'new'"}, when: lines is changed}
  handlers:
    - {name: note, shell: 'echo {{ ansible_play_batch | join }} >> {{ dir }}/noted'}
    - {name: never, fail: }
--- # check mode leaves the files alone # --check --diff --limit a,b
- hosts: all
  vars: {gone: [b]}
  tasks:
    - template: {src: host.j2, dest: '{{ dir }}/old'}
    - copy: {src: parts, dest: '{{ dir }}'}
    - shell: touch {{ dir }}/skipped
    - script: say.sh
    - fetch: {src: '{{ dir }}/old', dest: hosts/fetched}
    - {file: {path: '{{ dir }}/real', state: touch, mode: '0600'}, check_mode: false}
--- # delegation
- hosts: a,b
  tasks:
    - {shell: 'echo {{ inventory_hostname }} >> {{ hostvars.c.dir }}/members', delegate_to: c, throttle: 1}
    - assert: {that: [ansible_facts.discovered_interpreter_python is undefined, hostvars.c.ansible_facts.discovered_interpreter_python is undefined]}
    - {setup: {gather_subset: ['!all', '!min', env]}, delegate_to: c, delegate_facts: true, run_once: true}
    - assert: {that: [ansible_facts.env is undefined, hostvars.c.ansible_facts.env.SSH_CONNECTION is defined]}
    - {local_action: 'shell echo "[$SSH_CONNECTION]" > {{ dir }}/local'}
--- # actions that carry files # --limit a
- hosts: all
  vars: {ansible_remote_tmp: '{{ playbook_dir }}/hosts/a/tmp'}
  tasks:
    - {copy: {src: parts, dest: '{{ dir }}', mode: '0600', directory_mode: '0700'}}
    - {assemble: {src: '{{ dir }}/parts', dest: '{{ dir }}/there', mode: '0644'}}
    - {assemble: {src: parts, remote_src: false, dest: '{{ dir }}/here', mode: '0644'}}
    - {command: 'tar -cf {{ playbook_dir }}/parts.tar -C {{ playbook_dir }}/files/parts 1', delegate_to: localhost}
    - {unarchive: {src: parts.tar, dest: '{{ dir }}', mode: '0640'}}
    - {script: 'say.sh "two words"', register: said}
    - {fetch: {src: '{{ dir }}/there', dest: hosts/fetched/, flat: true}}
    - assert: {that: "said.stdout | trim == 'two words'"}
--- # uri sends a file from here, and saves the answer there # --limit a
- hosts: all
  tasks:
    - uri: {url: "{{ lookup('env', 'ECHO_URL') }}", method: POST, src: parts/1, dest: '{{ dir }}/answer', mode: '0600', use_proxy: false}
--- # synchronize # --limit a
- hosts: all
  module_defaults:
    synchronize: {rsync_path: "{{ lookup('env', 'RSYNC') }}"}
  tasks:
    - synchronize: {src: files/parts, dest: '{{ dir }}'}
    - synchronize: {src: files/parts, dest: '{{ dir }}'}
    - synchronize: {mode: pull, src: '{{ dir }}/old', dest: hosts/pulled}
--- # async # --limit a,b
- hosts: all
  vars: {gone: [b], ansible_async_dir: '{{ playbook_dir }}/jobs'}
  tasks:
    - {shell: 'until test -e {{ dir }}/go; do sleep 0.1; done; echo $WORD', async: 60, poll: 0, register: job, environment: {WORD: done}}
    - {async_status: {jid: '{{ job.ansible_job_id }}'}, register: early}
    - meta: reset_connection
    - {file: {path: '{{ dir }}/go', state: touch, mode: '0600'}, async: 60, poll: 1, register: polled}
    - {async_status: {jid: '{{ job.ansible_job_id }}'}, register: late, until: late is finished, retries: 30, delay: 1}
    - {async_status: {jid: '{{ job.ansible_job_id }}', mode: cleanup}, register: erased}
    - {async_status: {jid: '{{ polled.ansible_job_id }}'}, ignore_errors: true}
    - assert: {that: [job is changed, job is not finished, early is not finished, polled is finished, late.stdout == 'done', erased.erased == job.results_file]}
    - {command: sleep 5, async: 1, poll: 1, register: slow, ignore_errors: true}
    - assert: {that: "'did not complete' in slow.msg"}
    - {copy: {content: "old\n", dest: '{{ dir }}/old'}, async: 5, ignore_errors: true}
--- # modules that are scripts # --limit a
- hosts: all
  environment: {WORD: "it's"}
  vars: {ansible_async_dir: '{{ playbook_dir }}/jobs'}
  tasks:
    - {write: {path: '{{ dir }}/written', text: 'a $b "c"'}, register: written}
    - {write: {path: '{{ dir }}/later', text: later}, async: 60, poll: 1}
    - {echo_json: {word: é}, register: echoed}
    - assert: {that: [written.over_ssh, echoed.word == 'é']}
--- # a host with no Python takes raw, script and script modules # --limit a
- hosts: all
  vars: {ansible_python_interpreter: /nonexistent/python}
  tasks:
    - raw: echo raw > {{ dir }}/raw
    - script: {cmd: say.sh, creates: '{{ dir }}/raw'}
    - script: say.sh
    - write: {path: '{{ dir }}/written', text: text}
    - {ping: , ignore_errors: true}
--- # become # --limit a,b
- hosts: all
  become: true
  become_user: eve
  vars: {gone: [b]}
  tasks:
    - shell: id -un > {{ dir }}/user
    - {template: {src: host.j2, dest: '{{ dir }}/eves', mode: '0600'}}
    - {stat: {path: '{{ dir }}/eves'}, register: made, failed_when: made.stat.pw_name != 'eve'}
    - {command: id -un, async: 60, poll: 1, register: job, failed_when: job.stdout != 'eve'}
    - {fetch: {src: '{{ dir }}/eves', dest: hosts/fetched, flat: true}}
--- # reboot, with a stand-in for shutdown # --limit a
- hosts: all
  tasks:
    - reboot:
        reboot_command: '{{ playbook_dir }}/files/shutdown-stand-in {{ dir }}/old'
        boot_time_command: cat {{ dir }}/old
        reboot_timeout: 30
      register: rebooted
      failed_when: not rebooted.rebooted
    - ping:
