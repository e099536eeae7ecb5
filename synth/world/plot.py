"""A rectangle of ground with coordinates of its own."""

from __future__ import annotations

import math
from dataclasses import dataclass
from random import Random

from synth.world.site import Point


@dataclass(frozen=True)
class Plot:
    """Local u runs along the length and v across it, both from the centre."""

    centre: Point
    length_m: float
    width_m: float
    yaw: float = 0.0

    @classmethod
    def between(cls, start: Point, end: Point, width_m: float) -> Plot:
        middle = (start[0] + end[0]) / 2, (start[1] + end[1]) / 2
        yaw = math.atan2(end[1] - start[1], end[0] - start[0])
        return cls(middle, math.dist(start, end), width_m, yaw)

    @property
    def hectares(self) -> float:
        return self.length_m * self.width_m / 10_000

    def at(self, u_m: float, v_m: float) -> Point:
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return self.centre[0] + u_m * cos - v_m * sin, self.centre[1] + u_m * sin + v_m * cos

    def anywhere(self, rng: Random) -> Point:
        return self.at((rng.random() - 0.5) * self.length_m, (rng.random() - 0.5) * self.width_m)

    def part(self, u_m: float, v_m: float, length_m: float, width_m: float) -> Plot:
        return Plot(self.at(u_m, v_m), length_m, width_m, self.yaw)

    def inset(self, margin_m: float) -> Plot:
        sides_m = (max(side - 2 * margin_m, 0.5) for side in (self.length_m, self.width_m))
        return self.part(0, 0, *sides_m)

    def turned(self) -> Plot:
        """The same ground, with length and width swapped."""
        return Plot(self.centre, self.width_m, self.length_m, self.yaw + math.pi / 2)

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
        pieces = max(4, int(abs(end - start) * (1.5 + math.sqrt(radius_m))))
        angles = (start + (end - start) * piece / pieces for piece in range(pieces + 1))
        return [self.at(radius_m * math.cos(a), radius_m * math.sin(a)) for a in angles]

    def outline(self, corner_m: float = 0.0) -> list[Point]:
        corner_m = min(corner_m, self.length_m / 2, self.width_m / 2)
        u_m, v_m = self.length_m / 2 - corner_m, self.width_m / 2 - corner_m
        corners = [(u_m, v_m), (-u_m, v_m), (-u_m, -v_m), (u_m, -v_m)]
        if not corner_m:
            return [self.at(*corner) for corner in corners]
        return [
            point
            for quarter, corner in enumerate(corners)
            for point in self.part(*corner, 0, 0).arc(
                corner_m, quarter * math.pi / 2, (quarter + 1) * math.pi / 2
            )
        ]

    def blot(self, rng: Random) -> list[Point]:
        """An irregular, rounded outline that fits inside."""
        steps = 24 + 2 * int(self.length_m)
        lobes = (2, 3, 5, 9, 14, 23, 37)[: 3 + steps // 30]
        waves = [(count, rng.uniform(0, 0.3) / count, rng.uniform(0, 7)) for count in lobes]
        points = []
        for angle in (step * math.tau / steps for step in range(steps)):
            reach = 0.39 * (1 + sum(size * math.sin(n * angle + shift) for n, size, shift in waves))
            u_m, v_m = math.cos(angle) * self.length_m, math.sin(angle) * self.width_m
            points.append(self.at(u_m * reach, v_m * reach))
        return points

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
