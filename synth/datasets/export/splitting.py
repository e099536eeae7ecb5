"""Splitting anew, stratified by class and box size, with related frames kept together."""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from synth.core.errors import SynthError
from synth.core.seeding import generator
from synth.datasets.dataset import SPLITS

SIZE_PERCENTILES = (5, 20, 40, 60)  # of box area, as in the EGD-YOLO paper
_FRAMES = -1  # the stratum that counts frames


def parse_shares(shares: str | Sequence[float]) -> list[float]:
    """Train, val and optionally test, from `80/20`, `0.8,0.1,0.1` or the numbers themselves."""
    try:
        given = re.split(r"[/,:]", shares.replace("%", "")) if isinstance(shares, str) else shares
        numbers = [float(number) for number in given]
    except ValueError:
        numbers = []
    total = sum(numbers)
    adds_up = math.isclose(total, 1, abs_tol=0.011) or math.isclose(total, 100, abs_tol=1.1)
    if len(numbers) not in (2, 3) or min(numbers) < 0 or not adds_up:
        raise SynthError(
            f"--split {shares}: give train/val or train/val/test shares that add up to 100 or to "
            "1, such as 80/20."
        )
    return [number / total for number in numbers]


def assign_splits(
    class_ids: Sequence[np.ndarray],
    area_shares: Sequence[np.ndarray],
    group_ids: Sequence[int],
    shares: Sequence[float],
    seed: int,
) -> list[str]:
    """Each frame's split, from its boxes' classes and areas, and the group it must stay in.

    Groups are dealt out, heaviest first, to the split that most lacks what they hold. That is a
    greedy least-squares fit of every stratum, and of the frame count, to the shares.
    """
    members = defaultdict(list)
    for frame, group_id in enumerate(group_ids):
        members[group_id].append(frame)
    groups = list(members.values())
    wanted = [split for split, share in enumerate(shares) if share > 0]
    if len(groups) < len(wanted):
        raise SynthError(
            f"Cannot make {len(wanted)} splits: the frames form {len(groups)} scenes or clips, and "
            "each has to stay whole. Add sources, or leave out --split."
        )
    areas = np.concatenate(area_shares)
    edges = np.percentile(areas, SIZE_PERCENTILES) if len(areas) else np.zeros(0)
    holdings = []
    for group in groups:
        held = Counter({_FRAMES: len(group)})
        for frame in group:
            bins = np.searchsorted(edges, area_shares[frame])
            held.update((class_ids[frame] * (len(edges) + 1) + bins).tolist())
        holdings.append(held)
    totals: Counter[int] = Counter()
    for held in holdings:
        totals.update(held)
    # The frame count weighs as much as all the other strata together.
    weights = {key: (len(totals) if key == _FRAMES else 1) / total for key, total in totals.items()}

    random = generator(seed, 0, "split")
    # Jitter, so that another seed gives another split even when no two groups weigh the same.
    heft = [max(n / totals[key] for key, n in held.items()) for held in holdings]
    order = np.argsort(-np.array(heft) * random.uniform(0.3, 1, len(groups)), kind="stable")
    dealt: list[Counter[int]] = [Counter() for _ in shares]

    def need(split: int, held: Counter[int]) -> float:
        return sum(
            weights[key] * n * (1 - (dealt[split][key] + n / 2) / (shares[split] * totals[key]))
            for key, n in held.items()
        )

    names = [""] * len(group_ids)
    for position, number in enumerate(order.tolist()):
        empty = [split for split in wanted if not dealt[split]]
        choices = empty if len(empty) == len(groups) - position else wanted
        split = max(choices, key=lambda split: need(split, holdings[number]))
        dealt[split].update(holdings[number])
        for frame in groups[number]:
            names[frame] = SPLITS[split]
    return names
