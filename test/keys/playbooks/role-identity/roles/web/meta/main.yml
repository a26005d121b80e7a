dependencies: [base, {role: base, flavour: web}]
