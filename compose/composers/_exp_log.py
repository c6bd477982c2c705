"""The exponential and the logarithm of float64 `Lanes`, to about twelve digits."""

import math

from compose._jit import routine
from compose._simd import Lanes, exponent, power_of_two, spread

_LN_2, _ROOT_2 = math.log(2), math.sqrt(2)
# The series of exp(x), and that of 2 * atanh(x) / x in the square of x, highest term first.
_EXP = tuple(1 / math.factorial(n) for n in range(10, -1, -1))
_ATANH = tuple(2 / n for n in range(13, 0, -2))
# A float64 of this size has no room for a fraction.
_ROUNDER = 1.5 * 2**52


@routine(inline=True)
def _polynomial(x: Lanes, coefficients: tuple[float, ...]) -> Lanes:
    total = spread(coefficients[0])
    for coefficient in coefficients[1:]:
        total = total * x + spread(coefficient)
    return total


@routine(inline=True)
def exp(x: Lanes) -> Lanes:
    """Take numbers from -700 to 700."""
    twos = x * spread(1 / _LN_2) + spread(_ROUNDER) - spread(_ROUNDER)
    return power_of_two(twos) * _polynomial(x - twos * spread(_LN_2), _EXP)


@routine(inline=True)
def log(x: Lanes) -> Lanes:
    """Take positive numbers up to 1e280, subnormal ones too."""
    normal = x * spread(2.0**64)
    twos = exponent(normal * spread(_ROOT_2))
    unit = power_of_two(twos)
    ratio = (normal - unit) / (normal + unit)
    return (twos - spread(64.0)) * spread(_LN_2) + ratio * _polynomial(ratio * ratio, _ATANH)
