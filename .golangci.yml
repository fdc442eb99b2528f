version: "2"
run:
  build-tags: [browser, faults, paper]
linters:
  default: standard
  enable: [errorlint, gocritic, misspell, nilerr, revive, unconvert, unparam, usetesting]
  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintln]
    misspell:
      locale: ""
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [cfrlab]
