- k8s_info: { kind: Secret, namespace: a, name: a }
  register: found
- set_fact:
    app: "{{ app | combine({'size': found.resources | length + 1}, recursive=true) }}"
    own: "{{ query('kubernetes.core.k8s', kind='Secret', namespace='a', resource_name='a') }}"
    short: "{{ lookup('env', 'NONE') | default('a-b', true) | regex_replace('^(\\w+)-.*$', '\\1') }}"
    kinds: "{{ found.resources | selectattr('kind', 'defined') | map(attribute='kind') | list | join(',') }}"
  when: app.missing is not defined or app.size | int == 0
- assert: { that: ["short.split('-')[0] != '' if app.isOn | bool else false"] }
- fail: { msg: Never }
  when: short is match('b')
- block:
    - include_tasks: objects.yml
      vars: { template: settings.yml }
  ignore_errors: true
