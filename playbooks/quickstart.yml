# Installs an OpenShift template. Run it with --check --diff first, then for real, then again.
- name: Install the guestbook
  hosts: localhost
  gather_facts: false
  vars:
    project: guestbook
    replicas: 2
  tasks:
    - name: Make the namespace
      kubernetes.core.k8s:
        kind: Namespace
        name: "{{ project }}"

    - name: Process the template
      oc_process:
        namespace: "{{ project }}"
        src: guestbook-template.yml
        params:
          REPLICAS: "{{ replicas }}"

    - name: Read the Deployment back
      kubernetes.core.k8s_info:
        api_version: apps/v1
        kind: Deployment
        namespace: "{{ project }}"
        label_selectors: [app=guestbook]
      register: found

    - name: It has the replicas that we asked for
      assert:
        that: found.resources[0].spec.replicas == replicas | int
        quiet: true
