app: {replicas: 3}
