# An application from a template, with its project, secret, route and role binding. On plain Kubernetes the project is
# a Namespace, and the Route needs its CRD, which the sandbox has.
- name: Install the shop
  hosts: localhost
  gather_facts: false
  vars:
    project: shop
    replicas: 2
    payment_token: not-a-real-token
  tasks:
    - name: Make the project
      oc_project:
        name: "{{ project }}"
        display_name: The shop

    - name: Store the payment token
      oc_secret:
        namespace: "{{ project }}"
        name: payments
        contents:
          - {path: PAYMENT_TOKEN, data: "{{ payment_token }}"}

    - name: Process the template
      oc_process:
        namespace: "{{ project }}"
        src: shop-template.yml
        params:
          REPLICAS: "{{ replicas }}"

    - name: Let the shop read its own project
      oc_adm_policy_user:
        namespace: "{{ project }}"
        user: system:serviceaccount:{{ project }}:shop
        resource_kind: role
        resource_name: view

    - name: Expose it
      oc_route:
        namespace: "{{ project }}"
        name: shop
        service_name: shop
        tls_termination: edge
      register: route

    - name: Say where it is
      debug:
        msg: "{{ route.module_results.results[0].spec.host | default('No router has given it a host.') }}"
