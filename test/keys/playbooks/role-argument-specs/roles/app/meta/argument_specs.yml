argument_specs:
  main:
    short_description: Deploy the app
    options:
      replicas: {type: int, required: true}
      tier: {type: str, choices: [web, db], default: web}
  ports:
    options:
      ports:
        type: list
        elements: dict
        options: {name: {required: true}, port: {type: int, required: true}}
