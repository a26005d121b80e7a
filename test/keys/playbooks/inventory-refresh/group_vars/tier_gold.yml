quota: 10
