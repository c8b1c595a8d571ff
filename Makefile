# Each target installs the Debian packages that it lacks, builds under build/, and runs.
JOBS ?= $(shell nproc)
NIST ?= ../shared/data/nist
BENCH_FLAGS ?= -O2
BENCH_ARGS ?=

BUILD_PACKAGES := g++ cmake ninja-build libtbb-dev libfmt-dev
TEST_PACKAGES := $(BUILD_PACKAGES) git libgtest-dev libgmock-dev clang-19 libclang-rt-19-dev libomp-19-dev
BENCH_PACKAGES := $(BUILD_PACKAGES) libbenchmark-dev
LINT_PACKAGES := $(TEST_PACKAGES) $(BENCH_PACKAGES) clang-format-19 clang-tidy-19

SOURCES = $(shell find include src tests bench examples -name '*.[ch]pp')

build = cmake --preset $(1) $(2) >/dev/null && cmake --build build/$(1) --parallel $(JOBS)

.PHONY: demo test bench lint format clean

demo:
	@tools/install-packages.sh $(BUILD_PACKAGES)
	@$(call build,demo)
	@build/demo/examples/poisson
	@echo
	@build/demo/examples/nist $(NIST)

test:
	@tools/install-packages.sh $(TEST_PACKAGES)
	@for preset in gcc clang sanitize; do \
	  $(call build,$$preset) && \
	  ctest --test-dir build/$$preset --parallel $(JOBS) --output-on-failure --no-tests=error || exit; \
	done

bench:
	@tools/install-packages.sh $(BENCH_PACKAGES)
	@$(call build,bench,-DCMAKE_CXX_FLAGS='$(BENCH_FLAGS)')
	@build/bench/bench/sheaf_bench $(BENCH_ARGS)
	@bench/compile_time.sh build/bench

lint:
	@tools/install-packages.sh $(LINT_PACKAGES)
	@clang-format-19 --dry-run --Werror $(SOURCES)
	@cmake --preset lint >/dev/null
	@run-clang-tidy-19 -quiet -p build/lint -j $(JOBS) '^$(CURDIR)/(src|tests|bench|examples)/'

format:
	@tools/install-packages.sh clang-format-19
	@clang-format-19 -i $(SOURCES)

clean:
	rm -rf build
