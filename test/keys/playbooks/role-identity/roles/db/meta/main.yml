dependencies:
  - {role: base, flavour: web}
  - {role: base, when: role_name is defined, vars: {flavour: db}}
