dependencies: [{role: dep, d: dep-param}]
