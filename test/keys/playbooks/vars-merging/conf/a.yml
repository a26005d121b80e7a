db: {host: a, port: 1}
