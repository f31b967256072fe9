kind: Deployment
replicas: 1
