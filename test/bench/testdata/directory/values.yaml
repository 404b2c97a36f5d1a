replicas: 1
users: []
