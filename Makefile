export GOTOOLCHAIN := go1.27.3
export GOEXPERIMENT := simd

.PHONY: lab test build lint browser-test paper-test bench

# Set up whatever is missing, and open JupyterLab. LAB_FLAGS go to `cfrlab lab`.
lab: build
	bin/cfrlab lab $(LAB_FLAGS)

test:
	go test -timeout 20m ./...

build:
	go build -o bin/cfrlab ./cmd/cfrlab

lint:
	go vet -tags browser,paper ./...
	go tool -modfile=.ci/lint.mod golangci-lint run

# Runs the course in Chromium, from a copy of the repository and an empty CFRLAB_HOME.
browser-test:
	go test -tags browser -count 1 -timeout 25m -v ./internal/browsertest

# Builds each model at the authors' size, counts its weights and trains it a little. It needs 17 GiB.
paper-test:
	go test -tags paper -count 1 -timeout 60m -run PaperModels -v ./lib/models

bench:
	go test -tags browser -run '^$$' -bench . -p 1 -timeout 30m ./...
