"""Aggregates in rational arithmetic. Nothing here comes from the library."""

import math
import struct
from fractions import Fraction


def rounded(value):
    try:
        return value.numerator / value.denominator
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def rounded_root(value):
    # The root to 2400 binary places, and a last digit that says whether more follow.
    scaled, rest = divmod(value.numerator << 4800, value.denominator)
    root = math.isqrt(scaled)
    return rounded(Fraction(2 * root + (rest != 0 or root * root != scaled), 1 << 2401))


def not_finite(values):
    return sum(x for x in values if isinstance(x, float) and not math.isfinite(x))


def total(values, divisor=1):
    if not values:
        return None
    return not_finite(values) or rounded(sum(map(Fraction, values)) / divisor)


def mean(values):
    return total(values, len(values))


def centred(xs, ys):
    xs, ys = list(map(Fraction, xs)), list(map(Fraction, ys))
    return sum(x * y for x, y in zip(xs, ys, strict=True)) - sum(xs) * sum(ys) / len(xs)


def cov(xs, ys, ddof=1, finish=rounded):
    if len(xs) <= ddof:
        return None
    return math.nan if not_finite(xs + ys) else finish(centred(xs, ys) / (len(xs) - ddof))


def corr(xs, ys):
    if len(xs) < 2:
        return None
    if not_finite(xs + ys) or not (spread := centred(xs, xs) * centred(ys, ys)):
        return math.nan
    both = centred(xs, ys)
    return rounded_root(both * both / spread) * (-1 if both < 0 else 1)


def extreme(pick, values):
    if any(x != x for x in values):
        return math.nan
    return pick(values, key=lambda x: (x, math.copysign(1, x)), default=None)


def bits(value):
    """Makes floats compare by their bits, with all NaNs alike."""
    if isinstance(value, list):
        return [bits(item) for item in value]
    if isinstance(value, float):
        return "nan" if value != value else (value, struct.pack("d", value))
    return value
