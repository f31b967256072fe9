apiVersion: v2
name: gadgets
version: 0.1.0
