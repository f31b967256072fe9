apiVersion: apps/v1
kind: Deployment
metadata: {name: manager}
spec: {template: {metadata: {labels: {metrics: "on"}}}}
