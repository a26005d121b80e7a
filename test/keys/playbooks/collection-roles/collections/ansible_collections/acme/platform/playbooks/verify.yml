- hosts: localhost
  gather_facts: false
  roles: [common]
