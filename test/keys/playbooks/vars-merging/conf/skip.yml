db: {host: skipped}
