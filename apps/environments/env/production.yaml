logLevel: WARN
