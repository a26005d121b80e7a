app: {limits: {memory: 1Gi}}
