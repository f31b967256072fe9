apiVersion: example.com/v1
kind: Thing
metadata: {name: a}
spec: {x: one}
