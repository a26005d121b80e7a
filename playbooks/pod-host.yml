# Two tasks, which could as well be two roles, put their containers into one pod.
- name: Run a web server with a log shipper beside it
  hosts: localhost
  gather_facts: false
  vars:
    project: shop
    ship_logs: true
  module_defaults:
    pod_host:
      name: storefront
      namespace: "{{ project }}"
  tasks:
    - name: Make the namespace
      kubernetes.core.k8s:
        kind: Namespace
        name: "{{ project }}"

    - name: Add the web server
      pod_host:
        labels: tier=web
        replicas: 2
        container:
          name: web
          image: nginx:1.27
          ports:
            - { port: 80, scope: cloud }
          volumes:
            /var/log/nginx: { name: logs, type: TempVolume }
      register: web

    - name: Add the log shipper, or take it out
      pod_host:
        state: "{{ 'present' if ship_logs | bool else 'absent' }}"
        wait: true
        container:
          name: shipper
          image: busybox:1.37
          commands: [tail, -F, /logs/access.log]
          volumes:
            /logs: { name: logs, type: TempVolume }

    - name: Say where the web server is reached
      debug:
        msg: "{{ web.endpoints | selectattr('scope', '==', 'internal') | first }}"
