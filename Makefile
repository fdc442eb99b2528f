export GOTOOLCHAIN := go1.27.3
# A go before 1.26 crashes on the experiment, so it only fetches the pinned one.
GOBINARIES := $(shell GOTOOLCHAIN=$(GOTOOLCHAIN) GOEXPERIMENT= go env GOROOT)/bin
ifeq ($(GOBINARIES),/bin)
$(error cfrlab needs Go 1.21 or later, and the network once to fetch $(GOTOOLCHAIN): see go.dev)
endif
GO := "$(GOBINARIES)/go"
export PATH := $(GOBINARIES):$(PATH)
export GOEXPERIMENT := simd

.PHONY: lab test build install dist lint training-test browser-test hub-test fault-test paper-test portable-test
.PHONY: gpu-compile gpu-kit gpu-rehearsal bench microbench findings

# Set up whatever is missing, and open JupyterLab. LAB_FLAGS go to `cfrlab lab`.
lab: build
	bin/cfrlab lab $(LAB_FLAGS)

# make lint runs go vet.
test:
	$(GO) test -vet=off -timeout 20m ./...

# -buildvcs puts the commit in the binary, whatever GOFLAGS says.
build:
	$(GO) build -buildvcs=auto -o bin/cfrlab ./cmd/cfrlab

PREFIX ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)
install: build
	mkdir -p "$(PREFIX)/bin"
	install -m 755 bin/cfrlab "$(PREFIX)/bin/cfrlab"
	@case ":$$PATH:" in *":$(PREFIX)/bin:"*) ;; \
		*) echo 'Add this line to your shell'\''s start-up file: export PATH="$(PREFIX)/bin:$$PATH"' ;; esac

# Writes an archive whose binary needs no Go, for machines of this system and processor.
RELEASE = $(GO) build -buildvcs=auto -trimpath -ldflags='-s -w'
ARCHIVE = cfrlab-$(shell $(GO) env GOOS)-$(shell $(GO) env GOARCH)
dist:
	rm -rf bin/$(ARCHIVE)
	$(RELEASE) -o bin/$(ARCHIVE)/cfrlab ./cmd/cfrlab
	cp -R README.md CHANGELOG.md docs bin/$(ARCHIVE)
	mkdir -p dist
	tar -C bin -czf dist/$(ARCHIVE).tar.gz $(ARCHIVE)

bin/tools/bin/mypy: .ci/tools.txt
	python3 -m venv bin/tools
	bin/tools/bin/pip install --quiet --disable-pip-version-check --require-hashes -r .ci/tools.txt
	touch $@

lint: bin/tools/bin/mypy
	bin/tools/bin/ruff check . && bin/tools/bin/ruff format --check . && bin/tools/bin/mypy
	$(GO) vet -tags browser,cell,faults,gpu,hub,paper,portable,training ./...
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

# Builds for other machines, runs the fast tests on emulated ones, and resolves the pins for each Python.
portable-test: bin/tools/bin/mypy
	$(GO) test -tags portable -count 1 -timeout 60m -v ./internal/portabletest

# Compiles every network for an H100 and a T4, with no card, and prints each program's memory.
gpu-compile:
	$(GO) test -tags gpu -count 1 -timeout 4h -v ./internal/footprint

# Writes the two programs to carry to a GPU machine: see docs/gpu.md.
gpu-kit:
	$(RELEASE) -o bin/gpu-kit/cfrlab ./cmd/cfrlab
	$(RELEASE) -o bin/gpu-kit/cfrlab-bench ./bench
	mkdir -p dist
	tar -C bin -czf dist/gpu-kit.tar.gz gpu-kit

# Runs those two programs with the CPU plugin posing as CUDA. PYTHON must have PyTorch and NumPy.
gpu-rehearsal: gpu-kit
	$(GO) test -tags gpu -count 1 -timeout 30m -v ./bench

# Times cfrlab beside its Python peers, and writes the table into docs/benchmarks.md. BENCH_FLAGS go to ./bench.
bench: build
	$(GO) run ./bench $(BENCH_FLAGS)

microbench:
	$(GO) test -tags browser -run '^$$' -bench . -p 1 -timeout 30m ./...

# Measures docs/findings.md again, in about two hours on two cores. MORPHOMNIST and YALEB name the folders of that data.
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
