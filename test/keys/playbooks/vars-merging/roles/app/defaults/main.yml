app: {replicas: 1, debug: false}
