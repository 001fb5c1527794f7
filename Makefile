# Each target does its own set-up, into .tools where it can. The fragments in
# tools/make add their targets to these lists:
#   SETUP     what the tests need         CHECKS  more checks for `make test`
#   FULL      slow checks for test-full   BENCH   benchmarks beside their peers
#   GENERATE  rewrite generated files
SHELL := bash
.DEFAULT_GOAL := build
.NOTPARALLEL:
export PATH := $(CURDIR)/.tools/bin:$(PATH)
SETUP := setup-vulkan
include $(wildcard tools/make/*.mk)

.PHONY: build demo test test-full lint bench generate

setup-%:
	@bash tools/setup/$*.sh

build:
	go build -o bin/gpukit ./cmd/gpukit

demo: setup-vulkan build
	bin/gpukit demo --out out/demo

test: $(SETUP) lint $(CHECKS)
	go test -timeout 40m ./...

test-full: test $(FULL)

lint: .tools/bin/golangci-lint
	go vet ./...
	golangci-lint run

.tools/bin/golangci-lint: tools/lint/go.mod
	go -C tools/lint build -o $(CURDIR)/.tools/bin/ tool

bench: $(BENCH)

generate: $(GENERATE)
