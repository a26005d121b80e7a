dependencies: [common]
