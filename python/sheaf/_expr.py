"""Expressions over columns."""

from __future__ import annotations

import datetime as dt
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import NoReturn, TypeAlias

import numpy as np

from . import _core
from ._literals import to_literal

Operand: TypeAlias = (
    "Expr | bool | int | float | str | bytes | Decimal | dt.date | dt.timedelta | np.generic | None"
)


class Expr:
    """A value for each row or, once it has an aggregate, for each group."""

    __slots__ = ("_recipe", "node")
    # Makes NumPy's scalars leave operators to this class.
    __array_ufunc__ = None

    def __init__(self, node: _core.Node, recipe: tuple[object, ...]) -> None:
        self.node = node
        self._recipe = recipe

    def __reduce__(self) -> tuple[object, ...]:
        return self._recipe

    def __repr__(self) -> str:
        return str(self.node)

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "sheaf: an expression has no truth value, so use &, | and ~, with parentheses"
        )

    def __eq__(self, other: Operand) -> Expr:  # type: ignore[override]
        return _apply("==", (self, other))

    def __ne__(self, other: Operand) -> Expr:  # type: ignore[override]
        return _apply("!=", (self, other))

    def __lt__(self, other: Operand) -> Expr:
        return _apply("<", (self, other))

    def __le__(self, other: Operand) -> Expr:
        return _apply("<=", (self, other))

    def __gt__(self, other: Operand) -> Expr:
        return _apply(">", (self, other))

    def __ge__(self, other: Operand) -> Expr:
        return _apply(">=", (self, other))

    def __add__(self, other: Operand) -> Expr:
        return _apply("+", (self, other))

    def __radd__(self, other: Operand) -> Expr:
        return _apply("+", (other, self))

    def __sub__(self, other: Operand) -> Expr:
        return _apply("-", (self, other))

    def __rsub__(self, other: Operand) -> Expr:
        return _apply("-", (other, self))

    def __mul__(self, other: Operand) -> Expr:
        return _apply("*", (self, other))

    def __rmul__(self, other: Operand) -> Expr:
        return _apply("*", (other, self))

    def __truediv__(self, other: Operand) -> Expr:
        return _apply("/", (self, other))

    def __rtruediv__(self, other: Operand) -> Expr:
        return _apply("/", (other, self))

    def __floordiv__(self, other: Operand) -> Expr:
        return _apply("//", (self, other))

    def __rfloordiv__(self, other: Operand) -> Expr:
        return _apply("//", (other, self))

    def __mod__(self, other: Operand) -> Expr:
        return _apply("%", (self, other))

    def __rmod__(self, other: Operand) -> Expr:
        return _apply("%", (other, self))

    def __and__(self, other: Operand) -> Expr:
        return _apply("&", (self, other))

    def __rand__(self, other: Operand) -> Expr:
        return _apply("&", (other, self))

    def __or__(self, other: Operand) -> Expr:
        return _apply("|", (self, other))

    def __ror__(self, other: Operand) -> Expr:
        return _apply("|", (other, self))

    def __neg__(self) -> Expr:
        return _apply("negate", (self,))

    def __invert__(self) -> Expr:
        return _apply("~", (self,))

    def __abs__(self) -> Expr:
        return _apply("abs", (self,))

    def abs(self) -> Expr:
        return _apply("abs", (self,))

    def sqrt(self) -> Expr:
        return _apply("sqrt", (self,))

    def floor(self) -> Expr:
        return _apply("floor", (self,))

    def year(self) -> Expr:
        return _apply("year", (self,))

    def month(self) -> Expr:
        return _apply("month", (self,))

    def is_null(self) -> Expr:
        return _apply("is_null", (self,))

    def fill_null(self, value: Operand) -> Expr:
        return _apply("fill_null", (self, value))

    def is_in(self, values: Iterable[Operand]) -> Expr:
        if isinstance(values, str | bytes):
            raise TypeError("sheaf: is_in takes a collection of values, not one string")
        return _apply("is_in", (self, *values))

    def cast(self, to: str | type) -> Expr:
        """To `int`, `float`, `bool`, or a name such as "int32", "date" or "decimal(15, 2)"."""
        if isinstance(to, type) and issubclass(to, int | float | np.generic):
            to = np.dtype(to).name
        return _apply("cast", (self,), str(to))

    def count(self) -> Expr:
        return _apply("count", (self,))

    def sum(self) -> Expr:
        return _apply("sum", (self,))

    def mean(self) -> Expr:
        return _apply("mean", (self,))

    def min(self) -> Expr:
        return _apply("min", (self,))

    def max(self) -> Expr:
        return _apply("max", (self,))

    def nanmin(self) -> Expr:
        return _apply("nanmin", (self,))

    def nanmax(self) -> Expr:
        return _apply("nanmax", (self,))

    def any(self) -> Expr:
        return _apply("any", (self,))

    def all(self) -> Expr:
        return _apply("all", (self,))

    def n_unique(self) -> Expr:
        return _apply("n_unique", (self,))

    def var(self, ddof: int = 1) -> Expr:
        return _apply("var", (self, ddof))

    def std(self, ddof: int = 1) -> Expr:
        return _apply("std", (self, ddof))

    def cov(self, other: Expr, ddof: int = 1) -> Expr:
        return _apply("cov", (self, other, ddof))

    def corr(self, other: Expr) -> Expr:
        return _apply("corr", (self, other))


def _apply(operation: str, operands: tuple[Operand, ...], argument: str = "") -> Expr:
    node = _core.apply(operation, [lit(operand).node for operand in operands], argument)
    return Expr(node, (_apply, (operation, operands, argument)))


def lit(value: Operand) -> Expr:
    """The same value in each row."""
    return value if isinstance(value, Expr) else Expr(to_literal(value), (lit, (value,)))


def col(name: str) -> Expr:
    """The column of that name."""
    if not isinstance(name, str):
        raise TypeError(f"sheaf: a column's name is a string, not {name!r}")
    return _apply("col", (), name)


def count() -> Expr:
    """The aggregate that counts rows."""
    return _apply("count_rows", ())


@dataclass(frozen=True)
class When:
    branches: tuple[tuple[Operand, Operand], ...]
    condition: Operand

    def then(self, value: Operand) -> Then:
        return Then((*self.branches, (self.condition, value)))


@dataclass(frozen=True)
class Then:
    branches: tuple[tuple[Operand, Operand], ...]

    def when(self, condition: Operand) -> When:
        return When(self.branches, condition)

    def otherwise(self, value: Operand) -> Expr:
        for condition, chosen in reversed(self.branches):
            value = _apply("when", (condition, chosen, value))
        return lit(value)


def when(condition: Operand) -> When:
    """`when(a).then(x).when(b).then(y).otherwise(z)`. A null condition counts as false."""
    return When((), condition)
