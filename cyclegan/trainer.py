"""The two generators and two discriminators, and one step of their training."""

from __future__ import annotations

import copy
import math
from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from cyclegan.crops import Batch
from cyclegan.devices import mixed_precision
from cyclegan.errors import Diverged
from cyclegan.losses import least_squares, paired_loss, structure_loss
from cyclegan.networks import build_generator, patch_discriminator
from cyclegan.settings import Settings

LOSSES = ("adversarial", "cycle", "identity", "paired", "structure", "discriminator")
DIVERGED_LOSS = 1e3  # sound values are near 1 or below
CRITIC_NOISE = 0.03  # hides sensor noise, by which a discriminator would always win
EAGER_STEPS = 3  # CUDA needs a few ordinary steps before it can record one


class ImagePool(nn.Module):
    """Earlier fakes. Showing them to a discriminator damps oscillation."""

    pictures: Tensor

    def __init__(self, size: int, channels: int, side_px: int) -> None:
        super().__init__()
        self.register_buffer("pictures", torch.zeros(size, channels, side_px, side_px))

    def exchange(self, fakes: Tensor, slots: Tensor, take_old: Tensor) -> Tensor:
        shown = torch.where(take_old[:, None, None, None], self.pictures[slots], fakes)
        self.pictures[slots] = fakes
        return shown


class Trainer(nn.Module):
    """`source_channels` is 3 to translate RGB, or 1 to refine thermal pictures."""

    def __init__(self, settings: Settings, source_channels: int, device: torch.device) -> None:
        super().__init__()
        self.settings, self.device, self.steps_done = settings, device, 0
        self.architecture = {"name": settings.generator, "inputs": source_channels, "outputs": 1}
        paper = settings.generator == "resnet9"
        channels = (source_channels, 1)
        with torch.random.fork_rng([]):
            torch.default_generator.manual_seed(settings.seed)
            self.to_thermal = build_generator(self.architecture)
            self.to_source = build_generator(
                {"name": settings.generator, "inputs": 1, "outputs": source_channels}
            )
            self.critics = nn.ModuleList(
                patch_discriminator(count, 64 if paper else 32, paper) for count in channels
            )
            noise = CRITIC_NOISE * torch.randn(settings.batch, 1, *[settings.crop_px] * 2)
        self.average = copy.deepcopy(self.to_thermal).requires_grad_(False)
        self.pool_size = settings.pool and max(settings.pool, 2 * settings.batch)
        self.pools = [ImagePool(self.pool_size, count, settings.crop_px) for count in channels]
        self.pool_state = nn.ModuleList(self.pools)
        self.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]

        on_cuda = device.type == "cuda"
        self.noise = noise.to(device)
        self.rate = torch.tensor(settings.rate, device=device if on_cuda else "cpu")
        self.optimisers = [
            torch.optim.Adam(
                nn.ModuleList(group).parameters(),
                self.rate,
                (0.5, 0.999),
                fused=on_cuda,
                capturable=on_cuda,
            )
            for group in ([self.to_thermal, self.to_source], list(self.critics))
        ]
        self.loss_sums, self.steps_summed = torch.zeros(len(LOSSES), device=device), 0
        self.eager_steps_left = EAGER_STEPS if on_cuda else math.inf
        self.graph: torch.cuda.CUDAGraph | None = None
        self.graph_inputs: list[Tensor] = []
        self.side_stream = torch.cuda.Stream(device) if on_cuda else None

    def step(self, batch: Batch) -> None:
        """Update all four networks once. On CUDA this returns before the work is done."""
        self.rate.fill_(self.settings.rate_at(self.steps_done))
        decay = min(self.settings.average, self.steps_done / (self.steps_done + 10))
        arrays = (*batch, *self._pool_draws(), np.array(1 - decay, np.float32))
        inputs = [torch.from_numpy(array) for array in arrays]
        if self.device.type == "cuda":
            with torch.cuda.device(self.device):
                self._step_on_cuda(inputs)
        else:
            self._update(*(tensor.to(self.device) for tensor in inputs))
        self.steps_done += 1
        self.steps_summed += 1

    def _step_on_cuda(self, inputs: Sequence[Tensor]) -> None:
        """Replay a recorded step: launching its many small kernels one by one is far slower."""
        self.graph_inputs = self.graph_inputs or [tensor.to(self.device) for tensor in inputs]
        for resident, tensor in zip(self.graph_inputs, inputs, strict=True):
            resident.copy_(tensor)
        if self.eager_steps_left > 0:
            self.eager_steps_left -= 1
            torch.cuda.synchronize()
            with torch.cuda.stream(self.side_stream):
                self._update(*self.graph_inputs)
            torch.cuda.synchronize()
            return
        if self.graph is None:
            self.graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(self.graph):
                self._update(*self.graph_inputs)
        self.graph.replay()

    def _pool_draws(self) -> tuple[np.ndarray, np.ndarray]:
        """Where each new fake goes in the pool, and whether the one it displaces is shown."""
        count = self.settings.batch
        stored = self.steps_done * count
        if stored < self.pool_size or not self.pool_size:
            return (stored + np.arange(count)) % max(self.pool_size, 1), np.zeros(count, bool)
        rng = np.random.default_rng((self.settings.seed, self.steps_done))
        return rng.permutation(self.pool_size)[:count], rng.random(count) < 0.5

    def _update(self, *inputs: Tensor) -> None:
        source, target, objects, has_target, thermal, slots, take_old, averaging = inputs
        source, target, thermal = map(_signed, (source, target, thermal))
        objects = (objects > 0).permute(0, 3, 1, 2).float()
        settings, (generators, critics) = self.settings, self.optimisers

        self.critics.requires_grad_(False)
        with mixed_precision(self.device):
            fake_thermal = self.to_thermal(source).float()
            fake_source = self.to_source(thermal).float()
            fakes = fake_source, fake_thermal
            adversarial = sum(
                least_squares(critic(fake + self.noise), 1)
                for critic, fake in zip(self.critics, fakes, strict=True)
            )
            cycle = F.l1_loss(self.to_source(fake_thermal), source)
            cycle = cycle + F.l1_loss(self.to_thermal(fake_source), thermal)
            identity = torch.zeros_like(cycle)
            if settings.identity_weight:
                # Across channel counts, "unchanged" means that a picture keeps its grey levels.
                grey = source.mean(1, keepdim=True)
                identity = F.l1_loss(self.to_thermal(thermal.expand_as(source)), thermal)
                identity = identity + F.l1_loss(self.to_source(grey), grey.expand_as(source))
        paired = paired_loss(fake_thermal, target, objects, has_target)
        structure = structure_loss(source, fake_thermal, objects)
        _descend(
            generators,
            adversarial
            + settings.cycle_weight * cycle
            + settings.identity_weight * identity
            + settings.paired_weight * paired
            + settings.structure_weight * structure,
        )

        self.critics.requires_grad_(True)
        discriminator = torch.zeros_like(cycle)
        sides = zip(self.critics, self.pools, (source, thermal), fakes, strict=True)
        for critic, pool, real, fake in sides:
            fake = fake.detach()
            fake = pool.exchange(fake, slots, take_old) if self.pool_size else fake
            with mixed_precision(self.device):
                on_real, on_fake = critic(torch.cat([real + self.noise, fake + self.noise])).chunk(
                    2
                )
            discriminator = discriminator + least_squares(on_real, 1) + least_squares(on_fake, 0)
        _descend(critics, discriminator / 2)

        with torch.no_grad():
            weights = zip(self.average.parameters(), self.to_thermal.parameters(), strict=True)
            for mean, weight in weights:
                mean.lerp_(weight, averaging)
            losses = [adversarial, cycle, identity, paired, structure, discriminator / 2]
            self.loss_sums += torch.stack(losses)  # type: ignore[arg-type]

    def take_losses(self) -> dict[str, float]:
        """Mean losses since the last call. Raises `Diverged` if the state is not worth saving."""
        losses = dict(zip(LOSSES, (self.loss_sums / self.steps_summed).tolist(), strict=True))
        self.loss_sums.zero_()
        self.steps_summed = 0
        largest = torch.stack([weight.detach().abs().max() for weight in self.parameters()]).max()
        for name, value in {**losses, "largest weight": largest.item()}.items():
            if not value < DIVERGED_LOSS:
                raise Diverged(
                    f"Training diverged by step {self.steps_done} ({name}: {value:.3g})."
                )
        return losses

    def generator_weights(self) -> dict[str, np.ndarray]:
        """Of the running average, for a `Translator`."""
        return {name: w.cpu().numpy().copy() for name, w in self.average.state_dict().items()}

    def snapshot(self) -> dict[str, Tensor]:
        """With `steps_done`, all that is needed to go on as if never stopped."""
        tensors = dict(self.state_dict())
        for number, optimiser in enumerate(self.optimisers):
            for index, moments in optimiser.state_dict()["state"].items():
                tensors |= {f"adam.{number}.{index}.{name}": v for name, v in moments.items()}
        return tensors

    def restore(self, tensors: dict[str, Tensor], steps_done: int) -> None:
        self.load_state_dict({name: tensors[name] for name in self.state_dict()})
        self.steps_done = steps_done
        for number, optimiser in enumerate(self.optimisers):
            for index, weight in enumerate(optimiser.param_groups[0]["params"]):
                prefix = f"adam.{number}.{index}."
                optimiser.state[weight] = {
                    # Moments take the weight's memory layout, which the fused update requires.
                    name: torch.empty_like(weight).copy_(tensors[prefix + name])
                    for name in ("exp_avg", "exp_avg_sq")
                } | {"step": tensors[prefix + "step"].to(self.rate.device)}

    @torch.no_grad()
    def sample_sheet(self, batch: Batch, columns: int = 8) -> np.ndarray:
        """RGB rows: source, its translation, that translated back, and unrelated real thermal."""
        source, thermal = (
            _signed(torch.from_numpy(pictures[:columns]).to(self.device))
            for pictures in (batch.source, batch.thermal)
        )
        fake = self.average(source)
        rows = [source, fake, self.to_source(fake), thermal]
        sheet = torch.cat([torch.cat(list(row.expand(-1, 3, -1, -1)), 2) for row in rows], 1)
        return (sheet.clamp(-1, 1) * 127.5 + 127.5).byte().permute(1, 2, 0).cpu().numpy()


def _signed(pictures: Tensor) -> Tensor:
    """(N, H, W, C) in bytes or 0..1, as (N, C, H, W) in -1..1."""
    full_scale = 255 if pictures.dtype == torch.uint8 else 1
    return pictures.permute(0, 3, 1, 2).float() * (2 / full_scale) - 1


def _descend(optimiser: torch.optim.Optimizer, loss: Tensor) -> None:
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
