"""Published data sets. Those that aren't at hand are skipped."""

import datetime as dt
import os
import re
import subprocess
import sysconfig
from decimal import Decimal
from pathlib import Path

import oracle
import pyarrow as pa
import pyarrow.dataset as ds
import pytest
import sheaf
from sheaf import col

DATA = Path(os.environ.get("SHEAF_DATA", Path(__file__).parents[3] / "shared/data"))


def files(pattern):
    found = sorted(DATA.glob(pattern))
    absent = pytest.param(None, marks=pytest.mark.skip(reason=f"no {pattern} in SHEAF_DATA"))
    return pytest.mark.parametrize("path", found or [absent], ids=lambda path: path and path.stem)


@files("nist/*.dat")
def test_nist(path):
    text = path.read_text()
    data = text.rpartition("\nData:")[2].splitlines()
    rows = [line.split() for line in data if re.fullmatch(r"[-\d. ]*\d[.\s]*", line)]
    # Several columns are headed by their numbers.
    values = [float(word) for row in rows[len(rows[0]) > 1 :] for word in row]
    assert len(values) >= 3
    result = sheaf.aggregate({"x": values}, {"mean": col("x").mean(), "std": col("x").std()})
    assert result["mean"] == [oracle.mean(values)]
    assert result["std"] == [oracle.cov(values, values, 1, oracle.rounded_root)]
    # The certified values are those of the decimal text.
    if certified := re.search(r"Sample Mean.*:\s+(\S+)\s+Sample Standard.*:\s+(\S+)", text):
        assert result["mean"][0] == pytest.approx(float(certified[1]), rel=1e-14)
        assert result["std"][0] == pytest.approx(float(certified[2]), rel=1e-8)


def is_supported(kind):
    types = pa.types
    if types.is_dictionary(kind):
        return is_supported(kind.value_type)
    refused = (types.is_nested, types.is_time, types.is_interval, types.is_fixed_size_binary)
    return not any(test(kind) for test in refused)


def comparable(column):
    if pa.types.is_temporal(column.type):
        column = column.cast(pa.int32() if column.type.bit_width == 32 else pa.int64())
    return column.to_pylist()


@files("arrow/*.arrow")
def test_arrow_integration_files(path):
    whole = pa.ipc.open_file(path).read_all()
    for place, field in enumerate(whole.schema):
        table = whole.select([place])
        if not is_supported(field.type):
            with pytest.raises(ValueError, match=f"column '{field.name}' has the type"):
                sheaf.aggregate(table, {"n": sheaf.count()}, field.name)
            continue
        keys, counts = sheaf.aggregate(table, {"n": sheaf.count()}, field.name).to_arrow().columns
        values = comparable(table[0])
        distinct = sorted(set(values), key=lambda value: (value is None, value))
        assert comparable(keys) == distinct, field
        assert counts.to_pylist() == [values.count(value) for value in distinct]


@pytest.mark.mirrored
def test_tpch_q1_and_q6(tmp_path):
    generator = Path(sysconfig.get_path("scripts")) / "tpchgen-cli"
    subprocess.run(
        [generator, "parquet", "-s", "1", "--tables", "lineitem", "--output-dir", tmp_path],
        check=True,
    )
    lineitem = ds.dataset(tmp_path / "lineitem.parquet")
    quantity, price, discount, tax, shipped = (
        col(f"l_{name}") for name in ("quantity", "extendedprice", "discount", "tax", "shipdate")
    )
    q1 = sheaf.aggregate(
        lineitem,
        {
            "rows": sheaf.count(),
            "quantity": quantity.sum(),
            "price": price.sum(),
            "charge": (price * (1 - discount) * (1 + tax)).sum(),
        },
        ["l_returnflag", "l_linestatus"],
        shipped <= dt.date(1998, 9, 2),
    )
    first_group = [str(values[0]) for values in q1.to_pydict().values()]
    assert first_group == [
        "A",
        "F",
        "1478493",
        "37734107.00",
        "56586554400.73",
        "55909065222.827692",
    ]

    wanted = (
        (shipped.year() == 1994)
        & (discount >= 0.05)
        & (discount <= Decimal("0.07"))
        & (quantity < 24)
    )
    q6 = sheaf.aggregate(lineitem, {"revenue": (price * discount).sum()}, where=wanted)
    assert q6["revenue"] == [Decimal("123141078.2283")]
