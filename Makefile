# Tools from conda-forge are kept outside the checkout, and come last on PATH.
export PONGFIT_TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/pongfit/tools
export PATH := $(PATH):$(PONGFIT_TOOLS)/bin

PREFIX ?= /usr/local

.PHONY: build run test bench fuzz install dist release-check clean

build:
	go build $(BUILDFLAGS) -o bin/pongfit ./cmd/pongfit

run:
	@scripts/setup run
	@$(MAKE) --no-print-directory build
	@scripts/demo

# ALL=1 adds the slow tests: those on several hosts or under Slurm, and the long ones.
test:
	@scripts/setup test
	@PONGFIT_TEST_ALL=$(ALL) scripts/test

# ONLY=name,name runs some of the benchmarks.
bench:
	@scripts/setup test
	@$(MAKE) --no-print-directory build
	go build -o bin/bench ./internal/bench
	bin/bench $(ONLY)

# Runs every fuzz target for FUZZTIME.
FUZZTIME ?= 30s
fuzz:
	@scripts/fuzz $(FUZZTIME)

install: build
	scripts/install "$(DESTDIR)$(PREFIX)"

# An archive in dist/ that holds what install does, to be unpacked anywhere. Its version comes from git, whatever GOFLAGS says.
dist: BUILDFLAGS = -trimpath -buildvcs=auto
dist: build
	@scripts/dist

# What is too slow for every change: the race detector, newer MPIs, and both ways of installing.
release-check:
	@scripts/setup test
	@scripts/release-check

clean:
	rm -rf bin dist
