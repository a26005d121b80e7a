clusters:
  vars:
    ansible_connection: local
    url: "https://{{ context }}.test"
  hosts:
    east: {context: e1}
    west: {context: w1}
others:
  hosts:
    outside: {ansible_connection: local}
