rank: playbook-host
