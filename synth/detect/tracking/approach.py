"""Whether a track comes nearer or moves away, from how its box grows."""

import math
from dataclasses import dataclass

MOTIONS = ("approaching", "steady", "receding")
MIN_CHANGE = 0.1  # of the range over the whole track, as a natural log; less is steady
MIN_POINTS, MIN_STANDARD_ERRORS = 5, 3


@dataclass
class RangeTrend:
    """A straight line through the log of range against time, kept as running sums."""

    count: int = 0
    first: float = 0
    span: float = 0
    mean_time: float = 0
    mean_value: float = 0
    time_squares: float = 0
    value_squares: float = 0
    products: float = 0

    def add(self, time: float, distance: float) -> None:
        """`distance` may be in any unit, such as one over the box's side."""
        self.first = self.first if self.count else time
        self.count, self.span, value = self.count + 1, time - self.first, math.log(distance)
        time_step, value_step = time - self.mean_time, value - self.mean_value
        self.mean_time += time_step / self.count
        self.mean_value += value_step / self.count
        self.time_squares += time_step * (time - self.mean_time)
        self.value_squares += value_step * (value - self.mean_value)
        self.products += time_step * (value - self.mean_value)

    @property
    def motion(self) -> str:
        """One of `MOTIONS`, or `unknown` for a track that is too short to tell."""
        if self.count < MIN_POINTS or not self.time_squares:
            return "unknown"
        slope = self.products / self.time_squares
        scatter = max(self.value_squares - slope * self.products, 0) / (self.count - 2)
        error = math.sqrt(scatter / self.time_squares)
        if abs(slope) * self.span < MIN_CHANGE or abs(slope) < MIN_STANDARD_ERRORS * error:
            return "steady"
        return "receding" if slope > 0 else "approaching"
