"""The Python door to devices. conftest.py repeats other files' queries on one."""

import ctypes
import math
import multiprocessing
import pickle

import numpy as np
import pyarrow as pa
import pytest
import sheaf
from conftest import DEVICE
from sheaf import _tensors, col

TABLE = pa.table({"k": ["a", "b", None] * 500, "x": np.arange(1500) / 7})
SUM = {"sum": col("x").sum()}
EXPECTED = sheaf.aggregate(TABLE, SUM, "k").to_pydict()


def test_a_device_reports_its_work_and_keeps_its_kernels():
    reports = []
    for name, limit in ((DEVICE, 1000), (f"{DEVICE}:0", 999.5)):
        result = sheaf.aggregate(
            TABLE, SUM, "k", col("x") < limit, device=name, report=reports.append
        )
        assert result.to_pydict() == EXPECTED
    assert reports[1] == sheaf.DeviceReport(1500, 0, 1, ["shared_direct"], [], 0)


def test_partial_results_pass_between_devices():
    parts = [
        sheaf.partial(TABLE[:700], SUM, "k", device=DEVICE),
        sheaf.partial(TABLE[700:], SUM, "k"),
    ]
    parts = pickle.loads(pickle.dumps(parts))
    for device in ("cpu", DEVICE):
        assert sheaf.merge(parts, device=device).finish().to_pydict() == EXPECTED


def test_streams_and_empty_input():
    def batches():
        for batch in TABLE.to_batches(7):
            # A stream may itself use the device.
            assert sheaf.sum([0.1] * 10, device=DEVICE) == 1
            yield batch

    stream = pa.RecordBatchReader.from_batches(TABLE.schema, batches())
    assert sheaf.aggregate(stream, SUM, "k", device=DEVICE).to_pydict() == EXPECTED
    assert sheaf.aggregate(TABLE[:0], SUM, device=DEVICE).to_pydict() == {"sum": [None]}
    assert sheaf.aggregate(TABLE, {"n": sheaf.count()}, device=DEVICE)["n"] == [1500]


def test_explain_shows_the_hosts_part_and_the_source():
    text = sheaf.explain(TABLE, SUM, "k", col("k") != "secret", device=DEVICE)
    plan, _, source = text.partition("Kernel for")
    assert "On the host, for all rows" in plan
    assert "numbered" in plan
    assert "sheaf_cut_limb" in source
    assert "secret" not in source


def test_a_device_that_isnt_there_is_an_error():
    with pytest.raises(sheaf.DeviceError, match="no device opencl:9"):
        sheaf.aggregate(TABLE, SUM, device="opencl:9")
    with pytest.raises(sheaf.DeviceError, match="cuda"):
        sheaf.sum(np.ones(3), device="cuda:99")
    with pytest.raises(ValueError, match="unknown device 'gpu'"):
        sheaf.aggregate(TABLE, SUM, device="gpu")


def use_after_fork():
    with pytest.raises(sheaf.DeviceError, match="forked"):
        sheaf.aggregate(TABLE, SUM, device=DEVICE)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_gets_an_error_and_no_hang():
    sheaf.aggregate(TABLE, SUM, device=DEVICE)
    child = multiprocessing.get_context("fork").Process(target=use_after_fork, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_arrow_device_arrays():
    class OnlyDevice:
        def __arrow_c_device_array__(self, requested_schema=None):
            return TABLE.to_batches()[0].__arrow_c_device_array__()

    for device in ("cpu", DEVICE):
        assert sheaf.aggregate(OnlyDevice(), SUM, "k", device=device).to_pydict() == EXPECTED


class Pretender:
    """An array on the host that says it is on a GPU."""

    def __init__(self, array):
        self.array, self.streams = array, []

    def __dlpack_device__(self):
        return 2, 3

    def __dlpack__(self, stream=None):
        self.streams.append(stream)
        return self.array.__dlpack__()


def test_arrays_on_a_gpu_are_ordered_on_its_stream_and_never_read_elsewhere():
    resident = Pretender(np.ones(9))
    with pytest.raises(ValueError, match="'x' is on the device cuda:3"):
        sheaf.aggregate({"x": resident}, SUM, device="cpu")
    assert resident.streams == [1]
    with pytest.raises(TypeError, match="no Arrow columns"):
        sheaf.aggregate({"k": TABLE["k"], "x": resident}, SUM, "k", device="cpu")
    with pytest.raises(ValueError, match="type float16"):
        sheaf.sum(Pretender(np.ones(9, "f2")))
    with pytest.raises(ValueError, match="2 dimensions"):
        sheaf.aggregate({"x": Pretender(np.ones((2, 2)))}, SUM, device="cpu")


def test_a_tensors_lines_hold_each_item_once():
    whole = np.random.default_rng(1).random((6, 5, 7))
    for view in (
        whole,
        whole.T,
        whole[::-2, 1:, ::3],
        whole[3, :, 4],
        whole[:0],
        whole[:1, :1, :1],
    ):
        items = []
        for line in _tensors.Tensor("x", Pretender(view), 0).lines():
            _, address, size, stride, _ = line.values
            items += [ctypes.c_double.from_address(address + k * stride).value for k in range(size)]
        assert sorted(items) == sorted(view.ravel())
    assert len(_tensors.Tensor("x", Pretender(whole.T), 0).lines()) == 1


def gpu_library(name):
    if DEVICE != "cuda":
        pytest.skip("There is no GPU: SHEAF_TEST_DEVICE isn't cuda.")
    return pytest.importorskip(name)


@pytest.mark.parametrize("library", ["torch", "cupy", "jax.numpy"])
def test_tensors_of_other_libraries(library, monkeypatch):
    monkeypatch.setenv("JAX_ENABLE_X64", "1")
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    module = gpu_library(library)
    put = (lambda array: module.from_numpy(array).cuda()) if library == "torch" else module.asarray
    values, keys = np.random.default_rng(2).normal(size=10**6), np.arange(10**6) % 77
    assert sheaf.sum(put(values)[::3]) == math.fsum(values[::3])
    result = sheaf.aggregate({"k": put(keys), "x": put(values) * 2}, SUM, "k")
    assert result["sum"] == sheaf.aggregate({"k": keys, "x": values * 2}, SUM, "k")["sum"]


def test_tensors_of_any_shape():
    cupy = gpu_library("cupy")
    values = np.random.default_rng(4).normal(size=(300, 70, 50)).astype(np.float32)
    for view in (np.s_[:], np.s_[::-1, 3, 4], np.s_[:9, :5, ::7], np.s_[5:5], np.s_[1, 2]):
        assert sheaf.sum(cupy.asarray(values)[view]) == math.fsum(values[view].ravel())


def test_a_tensor_is_read_after_its_stream_has_written_it():
    torch = gpu_library("torch")
    values = torch.zeros(1000, device="cuda")
    assert sheaf.sum(values) == 0
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(500_000_000)
        values.fill_(2)
        assert sheaf.sum(values) == 2000


def test_extremes_of_uint64_need_no_distinct_values():
    values = np.random.default_rng(3).integers(0, 2**64, 400_000, np.uint64)
    values[::4], values[1::4] = 0, 2**64 - 1
    table = pa.table(
        {"k": np.arange(400_000) % 8, "x": pa.array(values, mask=np.arange(400_000) % 8 == 7)}
    )
    extremes = {"min": col("x").min(), "max": col("x").max()}
    expected, reports = sheaf.aggregate(table, extremes, "k").to_pydict(), []
    options = {"device": DEVICE, "memory_limit": 1 << 20, "report": reports.append}
    parts = [sheaf.partial(half, extremes, "k", **options) for half in (table[:9], table[9:])]
    assert sheaf.merge(parts, **options).finish().to_pydict() == expected
    assert [report.host_rows for report in reports] == [0, 0, 0]


def test_texts_that_no_group_keeps_take_no_lasting_memory(devices):
    table = pa.table(
        {"k": np.arange(2_000_000) % 10, "x": pa.array(np.arange(2_000_000)).cast(pa.string())}
    )
    options = {"device": devices[1], "memory_limit": 40 << 20}
    assert sheaf.aggregate(table, {}, "x", col("k") > 99, **options)["x"] == []
    assert sheaf.aggregate(table, {"min": col("x").min()}, **options)["min"] == ["0"]


def test_rows_that_the_sample_misses_stay_on_the_device():
    table, reports = {"k": np.arange(10**6) * 77, "x": np.arange(10**6) / 3}, []
    result = sheaf.aggregate(
        table, SUM, "k", col("k").is_in([77, 154]), device=DEVICE, report=reports.append
    )
    assert result["sum"] == [1 / 3, 2 / 3]
    assert reports[0].host_rows == 0
