"""A rectangle of ground with coordinates of its own."""

from __future__ import annotations

import cmath
import math
from random import Random

import numpy as np

Point = complex  # metres east, plus 1j for each metre north


class Plot:
    """Local u runs along the length and v across it, both from the centre."""

    __slots__ = ("axis", "centre", "length_m", "width_m", "yaw")

    def __init__(self, centre: Point, length_m: float, width_m: float, yaw: float = 0.0) -> None:
        self.centre, self.length_m, self.width_m, self.yaw = centre, length_m, width_m, yaw
        self.axis = cmath.rect(1, yaw)

    @classmethod
    def between(cls, start: Point, end: Point, width_m: float) -> Plot:
        return cls((start + end) / 2, abs(end - start), width_m, cmath.phase(end - start))

    @property
    def hectares(self) -> float:
        return self.length_m * self.width_m / 10_000

    def at(self, u_m: float, v_m: float) -> Point:
        return self.centre + self.axis * complex(u_m, v_m)

    def anywhere(self, rng: Random) -> Point:
        return self.at((rng.random() - 0.5) * self.length_m, (rng.random() - 0.5) * self.width_m)

    def part(self, u_m: float, v_m: float, length_m: float, width_m: float) -> Plot:
        return Plot(self.at(u_m, v_m), length_m, width_m, self.yaw)

    def inset(self, margin_m: float) -> Plot:
        length_m, width_m = self.length_m - 2 * margin_m, self.width_m - 2 * margin_m
        return Plot(self.centre, max(length_m, 0.5), max(width_m, 0.5), self.yaw)

    def turned(self) -> Plot:
        """The same ground, with length and width swapped."""
        return Plot(self.centre, self.width_m, self.length_m, self.yaw + math.pi / 2)

    def reversed(self) -> Plot:
        return Plot(self.centre, self.length_m, self.width_m, self.yaw + math.pi)

    def lengthwise(self) -> Plot:
        return self if self.length_m >= self.width_m else self.turned()

    def edges(self, width_m: float = 0.0) -> list[Plot]:
        """Four strips just inside the border; v points inward."""
        strips, plot = [], self
        for _ in range(4):
            strips.append(plot.part(0, (width_m - plot.width_m) / 2, plot.length_m, width_m))
            plot = plot.turned()
        return strips

    def steps(self, spacing_m: float) -> list[float]:
        """Evenly spaced values of u, centred."""
        count = int(self.length_m / spacing_m)
        return [(step - (count - 1) / 2) * spacing_m for step in range(count)]

    def arc(self, radius_m: float, start: float = 0.0, end: float = math.tau) -> list[Point]:
        """Points round the centre."""
        pieces = max(4, int(abs(end - start) * (1.2 + math.sqrt(radius_m))))
        first, step = self.yaw + start, (end - start) / pieces
        return [self.centre + cmath.rect(radius_m, first + step * n) for n in range(pieces + 1)]

    def outline(self, corner_m: float = 0.0) -> list[Point]:
        corner_m = corner_m and min(corner_m, self.length_m / 2, self.width_m / 2)
        along = self.axis * (self.length_m / 2 - corner_m)
        across = self.axis * (self.width_m / 2 - corner_m) * 1j
        left, right = self.centre + across, self.centre - across
        corners = [left + along, left - along, right - along, right + along]
        if not corner_m:
            return corners
        return [
            point
            for quarter, corner in enumerate(corners)
            for point in Plot(corner, 0, 0, self.yaw + quarter * math.pi / 2).arc(
                corner_m, 0, math.pi / 2
            )
        ]

    def blot(self, rng: Random) -> list[Point]:
        """An irregular, rounded outline that fits inside."""
        steps = 24 + int(2.5 * self.length_m)
        angle = np.arange(steps) * (math.tau / steps)
        lobes = [n for n in (2, 3, 5, 9, 14, 23, 37, 59, 97, 151) if n < steps / 2.5]
        sizes, shifts = np.array(
            [(rng.uniform(0, 0.22) / n**0.75, rng.uniform(0, 7)) for n in lobes]
        ).T
        reach = 0.39 * (1 + np.sin(np.outer(angle, lobes) + shifts) @ sizes)
        ellipse = np.cos(angle) * self.length_m + np.sin(angle) * (1j * self.width_m)
        return (self.centre + self.axis * ellipse * reach).tolist()

    def divided(self, rng: Random, longest_m: float) -> list[Plot]:
        """Cut in two, again and again, until no side is longer than `longest_m`."""
        plot = self.lengthwise()
        if plot.length_m <= longest_m:
            return [plot]
        first_m = plot.length_m * rng.uniform(0.4, 0.6)
        second_m = plot.length_m - first_m
        halves = [(-second_m / 2, first_m), (first_m / 2, second_m)]
        return [
            piece
            for u_m, length_m in halves
            for piece in plot.part(u_m, 0, length_m, plot.width_m).divided(rng, longest_m)
        ]
