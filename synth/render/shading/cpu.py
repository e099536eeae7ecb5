"""The CPU's shading kernels."""

import numpy as np

from synth.render.compiled import f32, i32, i64, inline, kernel, unsigned
from synth.render.lighting import SceneLight
from synth.render.shading.batch import CPU_WIDTH, empty_batch
from synth.render.shading.locate import cover_texel, surface_of
from synth.render.shading.sky import shade_sky
from synth.render.shading.stage import SKY, Canvas, Stage
from synth.render.shading.steps import add_to_canvas, shade_surfaces


@inline
def _surfaces_of_row(stage: Stage, y: int, rows: np.ndarray, line: int) -> None:
    """Fill one line of `rows` with the surface at each sample of a row."""
    per_m, side, down = 1.0 / stage.tile_m, f32(np.sqrt(len(stage.cover))), f32(y)
    for x in range(rows.shape[1]):
        rows[line, x] = cover_texel(
            stage.rays, f32(i32(x)), down, stage.nearness[y, x], per_m, side
        )
    for x in range(rows.shape[1]):
        rows[line, x] = surface_of(stage, stage.hits[y, x], rows[line, x])


@inline
def _split_row(rows: np.ndarray, samples: int, found: np.ndarray) -> int:
    """List a row of pixels' fragments: pixel, line and column of a sample, and how many it is."""
    count = unsigned(0)
    for pixel in range(rows.shape[1] // samples):
        left = unsigned(pixel * samples)
        if samples == 2:  # most pixels show one surface
            first, right = rows[0, left], left + unsigned(1)
            if (rows[0, right] == first) & (rows[1, left] == first) & (rows[1, right] == first):
                found[count, 0] = pixel
                found[count, 1] = 0
                found[count, 2] = left
                found[count, 3] = 4
                count += unsigned(1)
                continue
        start = count
        for line in range(unsigned(samples)):
            for x in range(left, left + unsigned(samples)):
                row = start
                while (
                    row < count
                    and rows[unsigned(found[row, 1]), unsigned(found[row, 2])] != rows[line, x]
                ):
                    row += unsigned(1)
                if row == count:
                    found[row, 0], found[row, 1], found[row, 2], found[row, 3] = pixel, line, x, 0
                    count += unsigned(1)
                found[row, 3] += 1
    return count


@kernel
def _shade_picture(
    stage: Stage,
    light: SceneLight,
    canvas: Canvas,
    batches: tuple[np.ndarray, np.ndarray],
    rows: np.ndarray,
    found: np.ndarray,
) -> None:
    solid, sky, samples = batches[0][0], batches[1][0], stage.samples
    (height, width), per_sample = stage.hits.shape, 1.0 / f32(samples * samples)
    in_solid = in_sky = count = done = y = 0
    while True:
        if done == count and y < height:
            for line in range(samples):
                _surfaces_of_row(stage, y + line, rows, line)
            count, done, y = i64(_split_row(rows, samples, found)), 0, y + samples
        first_pixel = (y // samples - 1) * (width // samples)
        while done < count and in_solid < CPU_WIDTH and in_sky < CPU_WIDTH:
            row = unsigned(done)
            line, x = unsigned(found[row, 1]), unsigned(found[row, 2])
            surface, down = rows[line, x], unsigned(y - samples) + line
            f, i = (sky, unsigned(in_sky)) if surface == SKY else (solid, unsigned(in_solid))
            f["x"][i], f["y"][i] = f32(i32(x)), f32(i32(down))
            f["pixel"][i] = first_pixel + found[row, 0]
            f["weight"][i] = f32(found[row, 3]) * per_sample
            f["surface"][i] = surface
            f["hit"][i] = stage.hits[down, x]
            f["nearness"][i] = stage.nearness[down, x]
            in_sky = in_sky + (surface == SKY)
            in_solid = in_solid + (surface != SKY)
            done = done + 1
        is_over = done == count and y == height
        if in_solid == CPU_WIDTH or (is_over and in_solid):
            shade_surfaces(stage, light, canvas, solid)
            add_to_canvas(solid, in_solid, canvas)
            in_solid = 0
        if in_sky == CPU_WIDTH or (is_over and in_sky):
            shade_sky(stage, light, sky)
            add_to_canvas(sky, in_sky, canvas)
            in_sky = 0
        if is_over:
            return


def shade_picture(stage: Stage, light: SceneLight, canvas: Canvas) -> None:
    rows = np.empty((stage.samples, stage.hits.shape[1]), np.int32)
    batches = empty_batch(CPU_WIDTH), empty_batch(CPU_WIDTH)
    batches[0]["hit"] = -1  # lanes that a picture never fills are still shaded
    _shade_picture(stage, light, canvas, batches, rows, np.empty((rows.size, 4), np.int32))


@kernel
def find_surfaces(stage: Stage, rows: np.ndarray) -> None:
    """The surface at each sample."""
    for y in range(len(rows)):
        _surfaces_of_row(stage, y, rows, y)
