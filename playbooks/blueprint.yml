# Installs a Cloudify blueprint. Try -e workers=3, and -e state=absent.
- name: Install the shop
  hosts: localhost
  gather_facts: false
  vars:
    project: shop
    workers: 1
    state: present
    state_folder: ~/.local/state/trueup
    queue_password: change-me
  tasks:
    - name: Make the namespace
      kubernetes.core.k8s:
        kind: Namespace
        name: "{{ project }}"
      when: state == 'present'

    - name: Run the blueprint
      blueprint:
        src: shop/blueprint.yaml
        name: "{{ project }}"
        state: "{{ state }}"
        state_file: "{{ state_folder }}/{{ project }}.json"
        inputs:
          namespace: "{{ project }}"
        secrets:
          queue_password: "{{ queue_password }}"
        scale:
          workers: "{{ workers }}"
      register: shop

    - name: Show the outputs
      debug:
        var: shop.outputs
