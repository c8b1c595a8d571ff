"""Repeats a test's queries on a device, which must give the CPU's bytes, or its error.

SHEAF_TEST_DEVICE names the device. With SHEAF_MIRROR=all, every test is repeated so.
"""

import itertools
import os
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest
import sheaf
from sheaf._devices import load_nvrtc

DEVICE = os.environ.get("SHEAF_TEST_DEVICE", "opencl")
STRATEGIES = ["shared_direct", "shared_hashed", "global_direct", "global_hashed"]


def pytest_configure(config):
    config.addinivalue_line(
        "markers", "mirrored: repeats its queries on a device, under the strategies in turn"
    )
    config.addinivalue_line("markers", "mirrored_fully: the same, each under every strategy")


@pytest.fixture(scope="session", autouse=True)
def own_caches(tmp_path_factory):
    os.environ["SHEAF_CACHE_DIR"] = str(tmp_path_factory.mktemp("kernels"))
    os.environ.setdefault("POCL_CACHE_DIR", str(tmp_path_factory.mktemp("pocl")))
    # Or PoCL would compile each kernel again for each size of block.
    os.environ["POCL_WORK_GROUP_SPECIALIZATION"] = "0"


@pytest.fixture(scope="session")
def devices():
    """One as it is, and one with a GPU's blocks, little shared memory and short launches."""
    small = sheaf.Device(DEVICE, group_size=64, shared_bytes=16384, launch_rows=50_000)
    return [sheaf.Device(DEVICE), small]


@pytest.fixture(scope="session")
def nvrtc():
    """Compiles each kernel for an H100 too, beside the tests."""
    load_nvrtc()
    jobs = {}
    with ThreadPoolExecutor(1) as pool:

        def compile_new(report):
            for text in set(report.compiled) - set(jobs):
                jobs[text] = pool.submit(sheaf._core.compile_for_cuda, text, 90)

        yield compile_new
    for job in jobs.values():
        job.result()


def bytes_of(result):
    sink = pa.BufferOutputStream()
    table = result.to_arrow().combine_chunks()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue().to_pybytes()


def can_be_read_again(table):
    return isinstance(table, (dict, pa.Table, pa.RecordBatch))


@pytest.fixture(autouse=True)
def mirror(request, monkeypatch):
    marks = {mark.name for mark in request.node.iter_markers()}
    if not marks & {"mirrored", "mirrored_fully"} and os.environ.get("SHEAF_MIRROR") != "all":
        return
    start = sum(request.node.name.encode())
    ways = itertools.islice(itertools.cycle(STRATEGIES), start, None)
    shapes = itertools.islice(itertools.cycle(request.getfixturevalue("devices")), start // 4, None)
    report = request.getfixturevalue("nvrtc")
    on_cpu = sheaf.aggregate

    def aggregate(table, *query, **options):
        if not can_be_read_again(table) or set(options) - {"by", "where", "threads", "strategy"}:
            return on_cpu(table, *query, **options)
        strategies = STRATEGIES if "mirrored_fully" in marks else [next(ways)]
        others = [
            options | {"strategy": one, "device": next(shapes), "report": report}
            for one in strategies
        ]
        try:
            expected = on_cpu(table, *query, **options)
        except (OverflowError, ValueError) as error:
            for other in others:
                with pytest.raises(type(error)):
                    on_cpu(table, *query, **other)
            raise
        for other in others:
            result = on_cpu(table, *query, **other)
            assert bytes_of(result) == bytes_of(expected), f"{other}\n{result}\n{expected}"
        return expected

    monkeypatch.setattr(sheaf, "aggregate", aggregate)
