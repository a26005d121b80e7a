level: playbook-green
