# Runs drift.yml as an Indexed Job: each pod checks one shard of the inventory, and fails if that shard has drifted.
# The image comes from the Dockerfile. The Secret fleet-kubeconfig holds the fleet's kubeconfig under the key config.
- name: Start the fleet's drift check
  hosts: localhost
  gather_facts: false
  vars:
    project: fleet
    image: trueup:0.2.0
    shards: 3
  module_defaults:
    group/kubernetes.core.k8s:
      namespace: "{{ project }}"
  tasks:
    - name: Make the namespace
      kubernetes.core.k8s:
        kind: Namespace
        name: "{{ project }}"

    - name: Store the playbook and the inventory
      kubernetes.core.k8s:
        definition:
          apiVersion: v1
          kind: ConfigMap
          metadata:
            name: drift-check
          data:
            drift.yml: "{{ lookup('file', 'drift.yml') }}"
            inventory.ini: "{{ lookup('file', 'inventory.ini') }}"

    - name: Start the Job
      kubernetes.core.k8s:
        recreate: [Job]
        definition:
          apiVersion: batch/v1
          kind: Job
          metadata:
            name: drift-check
          spec:
            completionMode: Indexed
            completions: "{{ shards | int }}"
            parallelism: "{{ shards | int }}"
            # Drift in one shard neither retries it nor stops the others. status.failedIndexes names it.
            backoffLimitPerIndex: 0
            ttlSecondsAfterFinished: 3600
            template:
              spec:
                restartPolicy: Never
                automountServiceAccountToken: false
                containers:
                  - name: trueup
                    image: "{{ image }}"
                    args:
                      - play
                      - /fleet/drift.yml
                      - --inventory=/fleet/inventory.ini
                      - --shard=$(JOB_COMPLETION_INDEX)/{{ shards }}
                      - --check
                      - --diff
                      - --detailed-exitcode
                    env:
                      - { name: KUBECONFIG, value: /credentials/config }
                    volumeMounts:
                      - { name: fleet, mountPath: /fleet, readOnly: true }
                      - { name: credentials, mountPath: /credentials, readOnly: true }
                volumes:
                  - { name: fleet, configMap: { name: drift-check } }
                  - { name: credentials, secret: { secretName: fleet-kubeconfig } }
