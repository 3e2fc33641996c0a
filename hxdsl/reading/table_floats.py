"""A float32 that was widened, such as 3.4000000953674316, counts as the 3.4 that was typed.

The value decides and not its type, since pandas and Python widen without a word.
"""

from ctypes import c_float

import numpy as np

from hxdsl.arrays import Bools, Floats

_TYPED_DIGITS = 11  # with no more than these, a number is taken as meant


def as_typed(number: float) -> float:
    if number % 1 and c_float(number).value == number and _widened(np.array([number]))[0]:
        return float(str(np.float32(number)))
    return number


def all_as_typed(numbers: Floats) -> Floats:
    typed, widened = numbers + 0.0, _widened(numbers)
    if widened.any():
        import pyarrow as pa

        typed[widened] = pa.array(numbers[widened], pa.float32()).cast("string").cast("float64")
    return typed


def _widened(numbers: Floats) -> Bools:
    with np.errstate(over="ignore"):
        found: Bools = (numbers.astype(np.float32) == numbers) & (numbers != np.round(numbers))
    digits = numbers[found] * 10 ** (_TYPED_DIGITS - np.ceil(np.log10(abs(numbers[found]))))
    found[found] = abs(digits - np.round(digits)) > 1e-3
    return found
