- name: Store the page
  kubernetes.core.k8s:
    namespace: "{{ ansible_operator_meta.namespace }}"
    definition:
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: "{{ ansible_operator_meta.name }}"
      data:
        index.html: "{{ home_page | string }}"

- name: Serve it
  kubernetes.core.k8s:
    namespace: "{{ ansible_operator_meta.namespace }}"
    definition:
      - apiVersion: apps/v1
        kind: Deployment
        metadata:
          name: "{{ ansible_operator_meta.name }}"
        spec:
          replicas: "{{ replicas }}"
          selector:
            matchLabels: { site: "{{ ansible_operator_meta.name }}" }
          template:
            metadata:
              labels: { site: "{{ ansible_operator_meta.name }}" }
            spec:
              containers:
                - name: web
                  image: nginxinc/nginx-unprivileged:1.27
                  volumeMounts:
                    - { name: page, mountPath: /usr/share/nginx/html }
              volumes:
                - { name: page, configMap: { name: "{{ ansible_operator_meta.name }}" } }
      - apiVersion: v1
        kind: Service
        metadata:
          name: "{{ ansible_operator_meta.name }}"
        spec:
          selector: { site: "{{ ansible_operator_meta.name }}" }
          ports:
            - { port: 80, targetPort: 8080 }

- name: Say where it is
  operator_sdk.util.k8s_status:
    api_version: web.example.com/v1
    kind: Site
    namespace: "{{ ansible_operator_meta.namespace }}"
    name: "{{ ansible_operator_meta.name }}"
    status:
      url: http://{{ ansible_operator_meta.name }}.{{ ansible_operator_meta.namespace }}.svc
