argument_specs:
  Deploy:
    options: {replicas: {type: int, required: true}}
  teardown:
    options: {confirm: {type: bool, required: true}}
