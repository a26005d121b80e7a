quota: 1
