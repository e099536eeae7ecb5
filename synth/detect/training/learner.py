"""A network that learns from one batch at a time, whichever model it is."""

import math
from collections import defaultdict
from collections.abc import Mapping
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from torch import Tensor, distributed, nn

from synth.core.devices import mixed_precision
from synth.detect import devices
from synth.detect.networks import Network, load_into
from synth.detect.recipe import TrainingRecipe
from synth.detect.training.depthwise import quicken_depthwise

MAX_GRADIENT_NORM = 10.0
LAST_RATE_SHARE = 0.01
SGD_FIRST_BIAS_RATE, SGD_FIRST_MOMENTUM = 0.1, 0.8  # as in YOLOv8's recipe, which two papers use
AVERAGE_RAMP_STEPS = 2000


class MovingAverage:
    """A copy of a network whose weights follow the original's slowly.

    It follows quickly for about the first `ramp_steps`, while the original is still far from good.
    """

    def __init__(self, network: Network, decay: float, ramp_steps: int = 0) -> None:
        self.network = deepcopy(network).eval().requires_grad_(False)
        self.decay, self.ramp_steps, self.updates = decay, ramp_steps, 0
        self._own, self._followed = (
            [value for value in each.state_dict().values() if value.is_floating_point()]
            for each in (self.network, network)
        )

    def update(self) -> None:
        self.updates += 1
        ramp = -math.expm1(-self.updates / self.ramp_steps) if self.ramp_steps else 1
        torch._foreach_lerp_(self._own, self._followed, 1 - self.decay * ramp)


class Learner:
    """`learn` takes one step. `average.network` is what to score and keep.

    With `shared`, gradients are averaged over the process group, whose networks must start equal.
    """

    def __init__(
        self,
        network: Network,
        recipe: TrainingRecipe,
        device: torch.device,
        warm_up_share: float = 0.05,
        shared: bool = False,
    ) -> None:
        self.network, self.recipe, self.device = network.to(device).train(), recipe, device
        self.average = MovingAverage(network, recipe.average_decay, AVERAGE_RAMP_STEPS)
        quicken_depthwise(network)
        self._loss, self._warm_up_share = network.make_loss(recipe.box_weight), warm_up_share
        self._optimizer = _make_optimizer(network, recipe, device)
        self._forward: Any = network
        self._to_record = device.type == "cuda" and recipe.cuda_graphs and not shared
        self._shared = shared

    def learn(self, batch: Mapping[str, Tensor], progress: float) -> dict[str, Tensor]:
        """`progress` runs from 0 to 1 and sets the rate. The losses stay on the device."""
        queued = self.device.type == "cuda"
        batch = {name: value.to(self.device, non_blocking=queued) for name, value in batch.items()}
        images = devices.to_network(batch["images"], self.device)
        if self._to_record:
            self._forward, self._to_record = (
                devices.recorded_for_training(self.network, images),
                False,
            )
        with mixed_precision(self.device):
            outputs = self._forward(images)
        losses = self._loss(outputs, batch)
        (torch.stack(list(losses.values())).sum() * self.recipe.batch).backward()
        if self._shared:
            _average_gradients(self.network)
        nn.utils.clip_grad_norm_(self.network.parameters(), MAX_GRADIENT_NORM)
        self._schedule(progress)
        self._optimizer.step()
        self._optimizer.zero_grad()
        self.average.update()
        return {name: loss.detach() for name, loss in losses.items()}

    def _schedule(self, progress: float) -> None:
        recipe, warming = self.recipe, [0, self._warm_up_share]
        fallen = (1 - math.cos(math.pi * progress)) / 2 if recipe.cosine else progress
        rate = recipe.learning_rate * (1 - fallen * (1 - LAST_RATE_SHARE))
        for group in self._optimizer.param_groups:
            rates = [group["first_lr"], rate]
            group["lr"] = group["share"] * float(np.interp(progress, warming, rates))
            if "momentum" in group:
                momenta = [SGD_FIRST_MOMENTUM, recipe.momentum]
                group["momentum"] = float(np.interp(progress, warming, momenta))

    def state(self) -> dict[str, Tensor]:
        """All that `restore` needs to go on exactly."""
        groups = {
            "model": self.network.state_dict(),
            "average": self.average.network.state_dict(),
            "count": {"updates": torch.tensor(self.average.updates)},
            **{f"optimizer{n}": held for n, held in self._optimizer.state_dict()["state"].items()},
        }
        return {f"{group}/{name}": v for group, held in groups.items() for name, v in held.items()}

    def restore(self, state: Mapping[str, Tensor]) -> None:
        groups: dict[str, dict[str, Tensor]] = defaultdict(dict)
        for key, tensor in state.items():
            group, _, name = key.partition("/")
            groups[group][name] = tensor
        load_into(self.network, groups.pop("model", {}))
        load_into(self.average.network, groups.pop("average", {}))
        self.average.updates = int(groups.pop("count")["updates"])
        moments = {int(group.removeprefix("optimizer")): held for group, held in groups.items()}
        self._optimizer.load_state_dict(self._optimizer.state_dict() | {"state": moments})
        for parameter, held in self._optimizer.state.items():
            # A fused optimiser needs each moment laid out in memory as its parameter is.
            held |= {k: torch.empty_like(parameter).copy_(v) for k, v in held.items() if v.ndim}


def _average_gradients(network: nn.Module) -> None:
    """In one message, since the networks are small."""
    gradients = [each.grad for each in network.parameters() if each.grad is not None]
    joined = torch.cat([gradient.flatten() for gradient in gradients])
    distributed.all_reduce(joined)
    parts = (joined / distributed.get_world_size()).split([each.numel() for each in gradients])
    for gradient, part in zip(gradients, parts, strict=True):
        gradient.copy_(part.view(gradient.shape))


def _make_optimizer(
    network: Network, recipe: TrainingRecipe, device: torch.device
) -> torch.optim.Optimizer:
    """Only kernels decay: not biases, and not the gains of a norm."""
    is_sgd, members = recipe.optimizer == "SGD", defaultdict(list)
    for name, value in network.named_parameters():
        if value.requires_grad:
            share = network.rate_share(name, recipe.trunk_rate)
            members[share, value.ndim > 1, name.endswith("bias")].append(value)
    groups = [
        {
            "params": values,
            "share": share,
            "weight_decay": recipe.weight_decay * is_kernel,
            "first_lr": SGD_FIRST_BIAS_RATE * (is_sgd and is_bias),
        }
        for (share, is_kernel, is_bias), values in members.items()
    ]
    if is_sgd:
        return torch.optim.SGD(groups, momentum=recipe.momentum, nesterov=recipe.momentum > 0)
    return torch.optim.AdamW(groups, betas=(recipe.momentum, 0.999), fused=device.type != "mps")
