export GOTOOLCHAIN := go1.27.3
# A go before 1.26 crashes on the experiment, so it only fetches the pinned one.
GOBINARIES := $(shell GOTOOLCHAIN=$(GOTOOLCHAIN) GOEXPERIMENT= go env GOROOT)/bin
ifeq ($(GOBINARIES),/bin)
$(error cfrlab needs Go 1.21 or later, and the network once to fetch $(GOTOOLCHAIN): see go.dev)
endif
GO := "$(GOBINARIES)/go"
export PATH := $(GOBINARIES):$(PATH)
export GOEXPERIMENT := simd

.PHONY: lab test build lint training-test browser-test fault-test paper-test bench microbench findings

# Set up whatever is missing, and open JupyterLab. LAB_FLAGS go to `cfrlab lab`.
lab: build
	bin/cfrlab lab $(LAB_FLAGS)

# make lint runs go vet.
test:
	$(GO) test -vet=off -timeout 20m ./...

build:
	$(GO) build -o bin/cfrlab ./cmd/cfrlab

bin/linters/bin/mypy:
	python3 -m venv bin/linters
	bin/linters/bin/pip install --quiet --disable-pip-version-check ruff==0.17.8 mypy==2.5.0

lint: bin/linters/bin/mypy
	bin/linters/bin/ruff check . && bin/linters/bin/ruff format --check . && bin/linters/bin/mypy
	$(GO) vet -tags browser,faults,paper,training ./...
	$(GO) run ./internal/plaincheck *.go bench cmd datasets findings internal lib
	$(GO) tool -modfile=.ci/lint.mod golangci-lint run

# Trains whole models, and compares their counterfactuals with the true ones.
training-test:
	$(GO) test -vet=off -tags training -timeout 20m -run Training ./lib/models ./lib/hypothesis ./lib/study ./cmd/cfrlab

# Runs the course in Chromium, from a copy of the repository and an empty CFRLAB_HOME.
browser-test:
	$(GO) test -vet=off -tags browser -count 1 -timeout 60m -v ./internal/browsertest ./lib/chart

# Kills the command, fills its disk, damages its files and passes its limits; as root, also runs it through Slurm.
fault-test:
	$(GO) test -tags faults -count 1 -timeout 25m -v ./internal/faulttest

# Builds each model at the authors' size, counts its weights and trains it a little. It needs 17 GiB.
paper-test:
	$(GO) test -tags paper -count 1 -timeout 60m -p 1 -run PaperModels -v ./lib/models ./cmd/cfrlab

# Times cfrlab beside its Python peers, and writes the table into docs/benchmarks.md. BENCH_FLAGS go to ./bench.
bench: build
	$(GO) run ./bench $(BENCH_FLAGS)

microbench:
	$(GO) test -tags browser -run '^$$' -bench . -p 1 -timeout 30m ./...

# Measures docs/findings.md again, in about an hour on two cores. MORPHOMNIST names the folder of that data.
SEVEN := --model scmvae,causalvae,dear,causaldiffae,vae,bigan,diffae --seeds 3
findings: build
	bin/cfrlab study --out findings/morpho-mnist --dataset "$(MORPHOMNIST)" --model scmvae,causalvae,dear,vae,bigan --seeds 3 --c 0.8 \
		--profile quick --features tuned
	bin/cfrlab study --out findings/pendulum $(SEVEN)
	bin/cfrlab study --out findings/pendulum-inception $(SEVEN) --features inception --kind noise --severity 2,4 --images 50
	bin/cfrlab margin --out findings --model scmvae --lipschitz default
	rm -r findings/*/report.html findings/*/influence.safetensors findings/*/figures findings/*/tables findings/margins.html
