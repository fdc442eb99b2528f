export GOTOOLCHAIN := go1.27.3
# A go before 1.26 crashes on the experiment, so it only fetches the pinned one.
GOBINARIES := $(shell GOTOOLCHAIN=$(GOTOOLCHAIN) GOEXPERIMENT= go env GOROOT)/bin
ifeq ($(GOBINARIES),/bin)
$(error cfrlab needs Go 1.21 or later, and the network once to fetch $(GOTOOLCHAIN): see go.dev)
endif
GO := "$(GOBINARIES)/go"
export PATH := $(GOBINARIES):$(PATH)
export GOEXPERIMENT := simd

.PHONY: lab test build lint training-test browser-test hub-test fault-test paper-test bench microbench findings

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
	$(GO) vet -tags browser,cell,hub,faults,paper,training ./...
	$(GO) run ./internal/plaincheck *.go bench cmd datasets findings internal lib
	$(GO) tool -modfile=.ci/lint.mod golangci-lint run

# Trains whole models, and compares their counterfactuals with the true ones.
training-test:
	$(GO) test -vet=off -tags training -timeout 20m -run Training ./lib/models ./lib/hypothesis ./lib/study ./cmd/cfrlab

# Runs the course in Chromium, from a copy of the repository and an empty CFRLAB_HOME.
browser-test:
	$(GO) test -vet=off -tags browser -count 1 -timeout 60m -v ./internal/browsertest ./lib/chart

# Runs the kernel and the widgets on a JupyterHub on loopback. It needs root, npm and openssl.
hub-test:
	$(GO) test -tags browser,hub -count 1 -timeout 40m -v -run 'Hub|Firefox' ./internal/browsertest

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

# Measures docs/findings.md again, in about three hours on two cores. MORPHOMNIST and YALEB name the folders of that data.
SEVEN := scmvae,causalvae,dear,causaldiffae,vae,bigan,diffae
PHOTO := --seeds 3 --steps 2000 --images 100 --severity 3
findings: build
	bin/cfrlab study --out bin/findings/pendulum --model $(SEVEN),supervised-vae,supervised-bigan,supervised-diffae \
		--seed 3 --seeds 6 --images 200 --severity 1,3,5
	bin/cfrlab study --out bin/findings/pendulum-inception --model $(SEVEN) --seeds 3 \
		--features inception --kind noise --severity 2,4 --images 50
	bin/cfrlab study --out bin/findings/morpho-mnist --dataset "$(MORPHOMNIST)" --model scmvae,causalvae,dear,vae,bigan \
		--seeds 3 --c 0.8 --profile quick --features tuned
	bin/cfrlab study --out bin/findings/yale-b --dataset "$(YALEB)" --graph "$(YALEB)/with-brightness.dag" \
		--model scmvae,supervised-vae,dear,supervised-bigan $(PHOTO)
	for graph in beard smile; do bin/cfrlab study --out bin/findings/portraits-$$graph --dataset portraits \
		--graph celeba-$$graph --model scmvae,supervised-vae $(PHOTO) || exit; done
	bin/cfrlab margin --out bin/findings --model scmvae --lipschitz default
	cp bin/findings/margins.json findings
	cd bin/findings && for study in */; do \
		python3 -m zipfile --create ../../findings/$${study%/}.zip $${study}results.csv $${study}summary.json; done
