# A release with a migration hook. Run it twice: the migration runs once. Then upgrade with -e schema=2.
- name: Release the ledger
  hosts: localhost
  gather_facts: false
  vars:
    project: ledger
    schema: 1
  tasks:
    - name: Migrate, roll out, and go back if either fails
      release:
        name: ledger
        namespace: "{{ project }}"
        create_namespace: true
        src: ledger
        engine: jinja
        values:
          image: busybox:1.37
          schema: "{{ schema }}"
        atomic: true
      register: ledger

    - name: Say what was done
      debug:
        msg: "Revision {{ ledger.revision }}: {{ ledger.plan | map(attribute='action') | join(', ') or 'nothing to do' }}"
