"""The order in which features are tried."""

from typing import Literal, TypeAlias

import numpy as np

from hxdsl.arrays import Ints
from hxdsl.verifier.query import Region
from hxdsl.verifier.scout import Scout

Order: TypeAlias = Literal["auto", "paper", "raster"]


def choose_order(order: Order, scout: Scout) -> Ints:
    region = scout.query.region
    if order == "raster":
        return np.arange(region.features)
    return paper_order(region) if order == "paper" else _damage_order(scout)


def paper_order(region: Region) -> Ints:
    """Dark features far from the centre first."""
    height, width, _ = region.shape
    rows, columns = np.arange(height) - (height - 1) / 2, np.arange(width) - (width - 1) / 2
    distance = np.sqrt(rows[:, None] ** 2 + columns**2).ravel()
    brightness = region.point.reshape(region.features, -1).max(1)
    return np.argsort(brightness - distance / (distance[0] or 1.0), kind="stable")


def _damage_order(scout: Scout) -> Ints:
    scout.enter(np.zeros(scout.query.region.features, np.bool_))
    return np.argsort((scout.damages() / scout.suspects.gaps[:, None]).max(0), kind="stable")
