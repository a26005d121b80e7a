dependencies: [lib]
