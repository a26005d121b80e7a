tosca_definitions_version: cloudify_dsl_1_3

description: A queue, and workers that each have a Deployment of their own.

imports:
  - cloudify/types/types.yaml
  - plugin:cloudify-kubernetes-plugin

inputs:
  namespace:
    type: string
  port:
    type: integer
    default: 6379

dsl_definitions:
  options: &options
    namespace: { get_input: namespace }

# No node has a client_config or a Master, so they go to the cluster that kubectl would use.
node_templates:
  password:
    type: cloudify.kubernetes.resources.Secret
    properties:
      options: *options
      definition:
        metadata: { name: queue }
        stringData:
          QUEUE_PASSWORD: { get_secret: queue_password }

  queue:
    type: cloudify.kubernetes.resources.FileDefinedResource
    properties:
      options: *options
      file:
        resource_path: queue.yaml.j2
        template_variables:
          port: { get_input: port }
    relationships:
      - { type: cloudify.relationships.depends_on, target: password }

  worker:
    type: cloudify.kubernetes.resources.Deployment
    properties:
      options: *options
      definition:
        metadata:
          name: &name { concat: [worker-, { get_attribute: [SELF, node_instance_index] }] }
        spec:
          selector:
            matchLabels: { app: *name }
          template:
            metadata:
              labels: { app: *name }
            spec:
              containers:
                - name: worker
                  image: busybox:1.37
                  command: [sleep, infinity]
                  envFrom:
                    - secretRef: { name: { get_property: [password, definition, metadata, name] } }
    relationships:
      - { type: cloudify.relationships.connected_to, target: queue }

groups:
  workers:
    members: [worker]

policies:
  worker_count:
    type: cloudify.policies.scaling
    properties: { default_instances: 1, max_instances: 10 }
    targets: [workers]

outputs:
  queue:
    description: Where the queue listens, inside the cluster.
    value: { concat: [{ get_attribute: [queue, kubernetes, 0, spec, clusterIP] }, ':', { get_input: port }] }
