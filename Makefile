# Each target installs the Debian packages that it lacks, builds under build/, and runs.
JOBS ?= $(shell nproc)
NIST ?= ../shared/data/nist
BENCH_FLAGS ?= -O2
BENCH_ARGS ?=
FUZZ_SECONDS ?= 600
# The compute capability to build for: that of this machine's GPU, or else an H100's.
GPU := $(shell nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | grep -m1 -x '[0-9.]*')
CUDA_ARCH ?= $(if $(GPU),$(subst .,,$(GPU)),90)

BUILD_PACKAGES := g++ cmake ninja-build libtbb-dev libfmt-dev libboost-context-dev libxxhash-dev
CLI_PACKAGES := $(BUILD_PACKAGES) libmpfr-dev libsleef-dev libcli11-dev nlohmann-json3-dev
OPENCL_PACKAGES := ocl-icd-libopencl1 pocl-opencl-icd
MPI_PACKAGES := libopenmpi-dev openmpi-bin
TEST_PACKAGES := $(CLI_PACKAGES) $(OPENCL_PACKAGES) $(MPI_PACKAGES) oclgrind python3 git \
  libgtest-dev libgmock-dev clang-19 libclang-rt-19-dev libomp-19-dev
BENCH_PACKAGES := $(BUILD_PACKAGES) libbenchmark-dev
LINT_PACKAGES := $(TEST_PACKAGES) $(BENCH_PACKAGES) clang-format-19 clang-tidy-19

SOURCES = $(shell find include src python tests bench examples -name '*.[ch]pp' -o -name '*.cu' -o -name '*.cxx')

build = cmake --preset $(1) $(2) >/dev/null && cmake --build build/$(1) --parallel $(JOBS)
check = ctest --test-dir build/$(1) --parallel $(JOBS) --output-on-failure --no-tests=error
with_nvcc = -DSHEAF_CUDA=ON -DCMAKE_CUDA_COMPILER=$$(tools/find-nvcc.sh) -DCMAKE_CUDA_ARCHITECTURES=$(CUDA_ARCH)

VENV := build/venv/bin
for_python = -DSKBUILD=ON -DPython_EXECUTABLE=$(CURDIR)/$(VENV)/python \
  -Dnanobind_DIR=$$($(VENV)/python -m nanobind --cmake_dir)

.PHONY: demo cli test bench bench-query bench-device bench-mpi bench-dask chart wheel gpu-bundle fuzz lint format clean

demo: wheel
	@$(call build,demo,$(if $(GPU),$(with_nvcc)))
	@build/demo/examples/poisson
	@echo
	@build/demo/examples/nist $(NIST)
	@echo
	@$(VENV)/python examples/group_by.py

# Builds the sheaf program, and installs PoCL for it to check.
cli:
	@tools/install-packages.sh $(CLI_PACKAGES) $(OPENCL_PACKAGES)
	@$(call build,cli)
	@build/cli/sheaf devices

# Builds the Python package's wheel, and installs that in build/venv.
wheel:
	@tools/install-packages.sh $(BUILD_PACKAGES)
	@tools/python-env.sh
	@rm -rf build/wheel
	@CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) $(VENV)/pip wheel --quiet --no-deps --no-build-isolation \
	  --config-settings=build-dir=build/python --wheel-dir build/wheel .
	@$(VENV)/pip install --quiet --no-deps --force-reinstall build/wheel/*.whl

test: wheel
	@tools/install-packages.sh $(TEST_PACKAGES)
	@$(call build,gcc,$(with_nvcc)) && $(call check,gcc)
	@$(call build,clang) && $(call check,clang)
	@$(call build,sanitize) && $(call check,sanitize)
	@$(VENV)/pytest --quiet

bench:
	@tools/install-packages.sh $(BENCH_PACKAGES)
	@$(call build,bench,-DCMAKE_CXX_FLAGS='$(BENCH_FLAGS)')
	@build/bench/bench/sheaf_bench $(BENCH_ARGS)
	@bench/compile_time.sh build/bench
	@if [ -x build/bench/bench/groups_bench ]; then build/bench/bench/groups_bench; \
	 else echo "DPC++ is absent: put icpx on the PATH to time nd_range beside it."; fi

bench-query: wheel
	@cmake --build build/python --target query_from_cpp
	@$(VENV)/python bench/query/main.py build/python/python/libquery_from_cpp.so $(BENCH_ARGS)
	@$(VENV)/python bench/query/memory.py $(BENCH_ARGS)
	@$(VENV)/python bench/query/growth.py

bench-device:
	@tools/install-packages.sh $(BENCH_PACKAGES) $(OPENCL_PACKAGES)
	@cmake --preset bench -DSHEAF_QUERY=ON -DCMAKE_CXX_FLAGS='$(BENCH_FLAGS)' >/dev/null
	@cmake --build build/bench --parallel $(JOBS) --target device_query_bench
	@build/bench/bench/query/device/device_query_bench $(BENCH_ARGS)

bench-mpi:
	@tools/install-packages.sh $(BENCH_PACKAGES) $(MPI_PACKAGES)
	@cmake --preset bench -DSHEAF_MPI=ON -DCMAKE_CXX_FLAGS='$(BENCH_FLAGS)' >/dev/null
	@cmake --build build/bench --parallel $(JOBS) --target mpi_bench
	@OMP_NUM_THREADS=1 tools/mpirun.sh $(JOBS) --bind-to core build/bench/bench/mpi_bench
	@echo
	@tools/mpirun.sh 16 build/bench/bench/mpi_bench traffic

bench-dask: wheel
	@$(VENV)/python bench/dask_groups.py $(BENCH_ARGS)

chart:
	@tools/python-env.sh
	@$(VENV)/python bench/chart.py

gpu-bundle:
	@tools/install-packages.sh $(TEST_PACKAGES) $(BENCH_PACKAGES)
	@cmake --preset gpu $(with_nvcc) >/dev/null
	@cmake --build build/gpu --parallel $(JOBS) --target gpu gpu_bench poisson sheaf_cli verify \
	  device_query device_query_bench
	@tools/gpu-bundle/pack.sh build/gpu build/gpu-bundle

fuzz:
	@tools/install-packages.sh $(TEST_PACKAGES)
	@cmake --preset fuzz >/dev/null
	@cmake --build build/fuzz --parallel $(JOBS) --target fuzzer
	@mkdir -p build/fuzz/corpus
	@cd build/fuzz && tests/query_fuzz/fuzzer corpus -max_len=2000 -max_total_time=$(FUZZ_SECONDS)

lint:
	@tools/install-packages.sh $(LINT_PACKAGES)
	@clang-format-19 --dry-run --Werror $(SOURCES)
	@tools/python-env.sh
	@$(VENV)/ruff format --check
	@$(VENV)/ruff check
	@$(VENV)/mypy
	@cmake --preset lint $(for_python) >/dev/null
	@run-clang-tidy-19 -quiet -p build/lint -j $(JOBS) '^$(CURDIR)/(src|python|tests|bench|examples)/'

format:
	@tools/install-packages.sh clang-format-19
	@clang-format-19 -i $(SOURCES)
	@tools/python-env.sh
	@$(VENV)/ruff format

clean:
	rm -rf build
