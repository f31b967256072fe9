apiVersion: v1
kind: ConfigMap
metadata: {name: version-number, resourceVersion: 123}
