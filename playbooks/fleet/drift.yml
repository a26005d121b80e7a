# What every cluster of a fleet should have. With --check --detailed-exitcode, the exit status says whether any has drifted.
- name: Keep the baseline on each cluster
  hosts: clusters
  connection: local
  gather_facts: false
  vars:
    project: platform
  module_defaults:
    group/kubernetes.core.k8s:
      context: "{{ inventory_hostname }}"
  tasks:
    - name: The namespace
      kubernetes.core.k8s:
        kind: Namespace
        name: "{{ project }}"

    - name: The cluster's own facts
      kubernetes.core.k8s:
        definition:
          apiVersion: v1
          kind: ConfigMap
          metadata:
            name: "about-{{ inventory_hostname }}"
            namespace: "{{ project }}"
          data:
            region: "{{ region }}"
