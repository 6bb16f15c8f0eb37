# Tools from conda-forge are kept outside the checkout, and come last on PATH.
export PONGFIT_TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/pongfit/tools
export PATH := $(PATH):$(PONGFIT_TOOLS)/bin

.PHONY: build run test bench fuzz clean

build:
	go build -o bin/pongfit ./cmd/pongfit

run:
	@scripts/setup run
	@$(MAKE) --no-print-directory build
	@scripts/demo

test:
	@scripts/setup test
	@scripts/test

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

clean:
	rm -rf bin
