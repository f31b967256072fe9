resources: [manager.yaml]
configMapGenerator: [{name: config, files: [config.yaml=settings.yaml]}]
