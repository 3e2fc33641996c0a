"""Layers as index arrays and sparse matrices, for code that bounds or encodes them."""

from dataclasses import dataclass
from math import prod
from typing import TypeAlias

import numpy as np

from hxdsl.arrays import Floats, Ints
from hxdsl.network.layers import AvgPool, Conv, Dense, Scale, Window

Linear: TypeAlias = Dense | Scale | Conv | AvgPool


@dataclass(frozen=True, slots=True, eq=False)
class Sparse:
    """`matrix @ x + bias`, the matrix in compressed rows with no stored zeros."""

    inputs: int
    starts: Ints  # row r has the entries starts[r] : starts[r + 1]
    columns: Ints
    values: Floats
    bias: Floats

    @property
    def rows(self) -> Ints:
        """The row of each entry."""
        return np.repeat(np.arange(len(self.bias)), np.diff(self.starts))

    def dense(self) -> Dense:
        weight = np.zeros((len(self.bias), self.inputs))
        weight[self.rows, self.columns] = self.values
        return Dense(weight, self.bias)


def pool_groups(window: Window) -> Ints:
    """(outputs, kernel cells): the values that each output of a pool reads, -1 in the padding."""
    channels = window.source[2]
    taps = window.taps[:, None, :]
    groups = np.where(taps < 0, -1, taps * channels + np.arange(channels)[:, None])
    return groups.reshape(-1, taps.shape[2])


def sparse(layer: Linear) -> Sparse:
    match layer:
        case Dense(weight, bias):
            return _compress(weight.shape[1], np.arange(weight.shape[1]), weight, bias)
        case Scale(factor, shift):
            return _compress(len(factor), np.arange(len(factor))[:, None], factor[:, None], shift)
        case AvgPool(window):
            shares = np.repeat(1.0 / layer.divisors, window.source[2])[:, None]
            bias = np.zeros(len(shares))
            return _compress(prod(window.source), pool_groups(window), shares, bias)
        case Conv(window, weight, bias):
            places, channels = len(window.taps), window.source[2]
            read = pool_groups(window).reshape(places, channels, -1).transpose(0, 2, 1)
            filters = weight.transpose(0, 2, 3, 1).reshape(len(bias), -1)
            columns = read.reshape(places, 1, -1)
            return _compress(prod(window.source), columns, filters, np.tile(bias, places))


def _compress(inputs: int, columns: Ints, values: Floats, bias: Floats) -> Sparse:
    """`columns` and `values` broadcast together, with a row's entries along the last axis."""
    columns, values = np.broadcast_arrays(columns, values)
    stored = (columns >= 0) & (values != 0)
    starts = np.concatenate([[0], np.cumsum(stored.sum(axis=-1))])
    return Sparse(inputs, starts, columns[stored], values[stored], bias)
