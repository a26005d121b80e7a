- hosts: localhost
  gather_facts: false
  roles: [operator]
