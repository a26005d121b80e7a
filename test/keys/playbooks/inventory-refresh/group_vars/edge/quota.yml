quota: 2
