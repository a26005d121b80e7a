# Each document is a playbook, after its name and flags. The server refuses the user that `gone` gives a host.
--- # a host that is unreachable at fact gathering sits out later plays
- hosts: all
  gather_facts: true
  gather_subset: ['!all', '!min', user]
  vars: {gone: [b]}
  tasks:
    - assert: {that: ["ansible_play_hosts == ['a', 'c']", "ansible_play_batch == ['a', 'c']", 'ansible_play_hosts_all | length == 3']}
    - assert: {that: ansible_facts.discovered_interpreter_python is match('/')}
    - fail:
      when: inventory_hostname == 'c'
- hosts: all
  tasks:
    - assert: {that: "ansible_play_hosts == ['a']"}
--- # ignore_unreachable, register, retries and loops
- hosts: a,b
  vars: {gone: [b]}
  tasks:
    - {raw: 'true', register: one, ignore_unreachable: true, until: one.rc == 0, retries: 2, delay: 0, failed_when: one.rc != 0, notify: handle}
    - assert: {that: [one is unreachable, one is not failed, one is not changed, "one.keys() | sort == ['changed', 'exception', 'msg', 'unreachable']"]}
      when: inventory_hostname == 'b'
    - {raw: 'true', loop: [1, 2], register: many, ignore_unreachable: true}
    - assert: {that: [many is unreachable, many.results | length == 2, 'many.results[1].item == 2', many.msg == 'All items completed']}
      when: inventory_hostname == 'b'
    - {raw: 'true', loop: [true, false], ignore_unreachable: '{{ item }}', ignore_errors: true}
    - debug:
  handlers:
    - {name: handle, debug: }
--- # no rescue, always or handler runs for an unreachable host
- hosts: all
  force_handlers: true
  tasks:
    - {debug: , changed_when: true, notify: handle}
    - block:
        - {raw: "test {{ inventory_hostname }} = a", vars: {gone: [b]}}
        - debug:
      rescue:
        - debug:
      always:
        - debug:
  handlers:
    - {name: handle, raw: 'echo handled > {{ dir }}/handled', vars: {gone: [c]}}
    - {debug: , listen: handle}
--- # a batch that is wholly unreachable ends the playbook
- hosts: all
  serial: 1
  vars: {gone: [b]}
  tasks:
    - raw: echo here > {{ dir }}/here
- hosts: all
  tasks:
    - debug:
--- # so does a batch in which one host fails and the other is unreachable
- hosts: all
  serial: 2
  vars: {gone: [b]}
  tasks:
    - raw: 'false'
--- # any_errors_fatal takes the others to their rescue
- hosts: all
  any_errors_fatal: true
  vars: {gone: [b]}
  tasks:
    - block:
        - raw: 'true'
        - debug:
      rescue:
        - {debug: , changed_when: true}
    - debug:
--- # any_errors_fatal with serial
- hosts: all
  any_errors_fatal: true
  serial: 2
  vars: {gone: [b]}
  tasks:
    - raw: 'true'
    - debug:
--- # any_errors_fatal with ignore_errors, then with ignore_unreachable
- hosts: all
  any_errors_fatal: true
  tasks:
    - {raw: 'true', ignore_errors: true, ignore_unreachable: true, vars: {gone: [b]}}
    - debug:
    - {raw: 'true', ignore_unreachable: true, vars: {gone: [b]}}
    - debug:
--- # max_fail_percentage counts only failures
- hosts: all
  max_fail_percentage: 0
  vars: {gone: [b]}
  tasks:
    - raw: 'true'
    - debug:
    - {fail: , when: inventory_hostname == 'a'}
    - debug:
--- # run_once passes over a lost host, and fails all if its own is unreachable
- hosts: all
  tasks:
    - {raw: 'true', vars: {gone: [a]}}
    - {raw: 'echo once >> {{ dir }}/once', run_once: true, register: once}
    - assert: {that: [once.rc == 0, hostvars.a.once is undefined]}
    - {raw: 'true', run_once: true, vars: {gone: [b]}}
    - debug:
--- # an unreachable delegate loses the host that asked
- hosts: a,c
  tasks:
    - {raw: 'true', delegate_to: b, vars: {ansible_user: ghost}, when: inventory_hostname == 'a'}
    - debug:
- hosts: all
  tasks:
    - assert: {that: "ansible_play_hosts == ['b', 'c']"}
--- # clear_host_errors takes a host up where it was lost
- hosts: all
  tasks:
    - block:
        - {raw: 'true', vars: {gone: [b]}}
        - debug:
      always:
        - {debug: , changed_when: true, notify: handle}
    - meta: clear_host_errors
    - debug:
  post_tasks:
    - debug:
  handlers:
    - {name: handle, debug: }
- hosts: all
  tasks:
    - debug:
--- # clear_host_errors in a later play holds only for that play
- hosts: all
  tasks:
    - {raw: 'true', vars: {gone: [b]}}
- hosts: all
  tasks:
    - debug:
    - meta: clear_host_errors
    - {debug: , changed_when: true}
- hosts: all
  tasks:
    - debug:
--- # the free strategy
- hosts: all
  strategy: free
  tasks:
    - {raw: 'true', vars: {gone: [a]}, ignore_unreachable: true}
    - block:
        - {raw: 'true', vars: {gone: [b]}}
      always:
        - debug:
    - debug:
- hosts: all
  tasks:
    - assert: {that: "ansible_play_hosts == ['a', 'c']"}
