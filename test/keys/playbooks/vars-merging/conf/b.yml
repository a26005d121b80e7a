db: {host: b}
