version: "2"
run:
  build-tags: [browser, cell, faults, gpu, hub, paper, portable, training]
linters:
  default: standard
  enable: [errorlint, gocritic, lll, misspell, nilerr, revive, unconvert, unparam, usetesting]
  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintln]
    lll:
      line-length: 120
      tab-width: 4
    misspell:
      locale: ""
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [cfrlab]
