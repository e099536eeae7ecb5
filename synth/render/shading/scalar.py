"""Arithmetic on numbers and vectors, for kernels."""

from typing import Any, TypeVar

import numpy as np

from synth.render.compiled import f32, inline

Vector = Any  # three numbers: a tuple in a kernel, and an array until `singles` makes it one
Values = TypeVar("Values")


def singles(values: Values) -> Values:
    """A named tuple with its floats as float32, and its short vectors as tuples of them."""
    if isinstance(values, float | np.floating):
        return f32(values)  # type: ignore[return-value]
    if isinstance(values, np.ndarray) and values.dtype == float and values.shape in ((3,), (4,)):
        return tuple(values.astype(np.float32))  # type: ignore[return-value]
    if hasattr(values, "_make"):
        return values._make(map(singles, values))  # type: ignore[call-overload]
    return values


def polynomial_terms(polynomial: np.polynomial.Polynomial) -> tuple[np.float32, ...]:
    """For `evaluate`: the offset and scale of its argument, then its terms from the highest."""
    return tuple(f32(value) for value in (*polynomial.mapparms(), *polynomial.coef[::-1]))


@inline
def evaluate(terms: tuple[Any, ...], value: float) -> float:
    """A polynomial of degree 9, held at its ends outside the range that it was fitted on."""
    x = min(max(terms[0] + terms[1] * value, -1.0), 1.0)
    high = (((terms[2] * x + terms[3]) * x + terms[4]) * x + terms[5]) * x + terms[6]
    return ((((high * x + terms[7]) * x + terms[8]) * x + terms[9]) * x + terms[10]) * x + terms[11]


@inline
def clamp(value: float) -> float:
    return min(max(value, 0.0), 1.0)


@inline
def mix(a: float, b: float, share: float) -> float:
    return a + (b - a) * share


@inline
def fraction(value: float) -> float:
    return value - np.floor(value)


@inline
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def along(start: Vector, step: Vector, count: float) -> Vector:
    return start[0] + step[0] * count, start[1] + step[1] * count, start[2] + step[2] * count


@inline
def scaled(a: Vector, factor: float) -> Vector:
    return a[0] * factor, a[1] * factor, a[2] * factor


@inline
def blended(a: Vector, b: Vector, share: float) -> Vector:
    return mix(a[0], b[0], share), mix(a[1], b[1], share), mix(a[2], b[2], share)


@inline
def normalised(a: Vector) -> Vector:
    return scaled(a, 1.0 / np.sqrt(dot(a, a) + 1e-20))


@inline
def get(columns: np.ndarray, i: int) -> Vector:
    """The vector of one fragment, from three rows of a batch."""
    return columns[0, i], columns[1, i], columns[2, i]


@inline
def put(columns: np.ndarray, i: int, vector: Vector) -> None:
    columns[0, i], columns[1, i], columns[2, i] = vector
