"""Our renderer beside Blender Cycles, in one run. Needs `blender` on the PATH.

python benchmarks/blender_cycles.py [--keep FOLDER]

Cycles gets the triangles, colours, sun and cameras of our `city` scenes, as instanced meshes with
plain diffuse materials on a bare ground, less the objects far outside every view. It draws one RGB
view at 4 samples without denoising, on every core. Only its render calls are timed: not its start-
up, its first picture or building the scene. Our time is a whole `synth render`: start-up, scenes,
both cameras, labels and disk.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

SCENES, VIEWS_PER_SCENE = range(5), 4
OUR_FRAMES = 400


def describe_scene(config: Any, number: int) -> tuple[dict[str, Any], int]:
    """The scene as JSON for Blender, and its number of triangles."""
    import numpy as np

    from synth.world.build import build_scene, build_shot
    from synth.world.obstacles import Obstacles
    from synth.world.vectors import rotation

    scene = build_scene(config, 0, number)
    cast, obstacles = scene.cast, Obstacles(scene)
    shots = (build_shot(config, scene, obstacles, 0, n) for n in range(VIEWS_PER_SCENE))
    viewpoints = [shot.viewpoints[0] for shot in shots]
    colours, objects, triangles = cast.surfaces.rows["colour"], [], 2
    meshes: dict[int, Any] = {}
    for tile in np.ndindex(5, 5):  # our world repeats
        positions = obstacles.positions_m + [*(np.array(tile) - 2) * scene.ground.size_m, 0]
        for row in np.flatnonzero(_near_a_view(positions, viewpoints, config.size)):
            key, instance = int(cast.instances["asset"][row]), cast.instances[row]
            mesh, first = cast.assets[key].mesh, cast.first_surface[row]
            if key not in meshes:
                meshes[key] = {
                    "points": mesh.corners[..., :3].reshape(-1, 3).tolist(),
                    "parts": mesh.part.tolist(),
                    "colours": colours[first : first + len(mesh.parts)].tolist(),
                }
            turn = rotation(instance["yaw"], instance["pitch"], instance["roll"])
            objects.append(
                [str(key), np.column_stack([turn * instance["scale"], positions[row]]).tolist()]
            )
            triangles += len(mesh.part)
    cameras = [
        [np.column_stack([view.axes.T * [1, -1, -1], view.position_m]).tolist(), view.fov_deg]
        for view in viewpoints
    ]
    sun = scene.conditions.sun.tolist()
    return {"meshes": meshes, "objects": objects, "cameras": cameras, "sun": sun}, triangles


def _near_a_view(positions_m: Any, viewpoints: Any, size_px: tuple[int, int]) -> Any:
    near, margin_m = False, 20
    for view in viewpoints:
        right, down, ahead = view.axes @ (positions_m - view.position_m).T
        half_width, half_height = (ahead * side / 2 / view.focal_px(size_px[0]) for side in size_px)
        near |= (abs(right) < half_width + margin_m) & (abs(down) < half_height + margin_m)
    return near


def _add_mesh(bpy: Any, points: list[Any], parts: list[int], colours: list[Any]) -> Any:
    mesh = bpy.data.meshes.new("mesh")
    mesh.from_pydata(points, [], [(n, n + 1, n + 2) for n in range(0, len(points), 3)])
    for colour in colours:
        material = bpy.data.materials.new("part")
        material.use_nodes = True
        nodes = material.node_tree.nodes
        diffuse = nodes.new("ShaderNodeBsdfDiffuse")
        diffuse.inputs["Color"].default_value = (*colour, 1)
        material.node_tree.links.new(diffuse.outputs[0], nodes["Material Output"].inputs[0])
        mesh.materials.append(material)
    mesh.polygons.foreach_set("material_index", parts)
    return mesh


def render_in_blender(file: Path) -> None:
    """Runs inside Blender, and prints the seconds that the scene's views took."""
    import math

    import bpy
    from mathutils import Matrix, Vector

    described = json.loads(file.read_text())
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene = bpy.context.scene

    def add(data: Any, rows: Any = None) -> Any:
        added = bpy.data.objects.new("object", data)
        if rows:
            added.matrix_world = Matrix([*rows, (0, 0, 0, 1)])
        scene.collection.objects.link(added)
        return added

    meshes = {key: _add_mesh(bpy, **mesh) for key, mesh in described["meshes"].items()}
    for key, rows in described["objects"]:
        add(meshes[key], rows)
    corners = [(-1, -1), (1, -1), (1, 1), (-1, -1), (1, 1), (-1, 1)]
    add(_add_mesh(bpy, [(x * 2e3, y * 2e3, 0) for x, y in corners], [0, 0], [(0.15, 0.15, 0.13)]))
    sun = add(bpy.data.lights.new("sun", "SUN"))
    sun.data.energy = 3
    sun.rotation_euler = Vector(described["sun"]).to_track_quat("Z", "Y").to_euler()
    scene.world = bpy.data.worlds.new("sky")
    scene.world.color = (0.25, 0.3, 0.4)

    scene.render.engine, scene.render.use_persistent_data = "CYCLES", True
    scene.cycles.samples, scene.cycles.use_denoising = 4, False
    scene.render.resolution_x, scene.render.resolution_y = described["size"]
    scene.render.image_settings.file_format = "JPEG"
    scene.camera = add(bpy.data.cameras.new("camera"))
    scene.camera.data.clip_end = 5000
    seconds = []
    for shot, (rows, fov_deg) in enumerate([described["cameras"][0], *described["cameras"]]):
        scene.camera.matrix_world = Matrix([*rows, (0, 0, 0, 1)])
        scene.camera.data.angle = math.radians(fov_deg)
        scene.render.filepath = str(file.with_name(f"{file.stem}-{shot}.jpg"))
        started = time.perf_counter()
        bpy.ops.render.render(write_still=True)
        seconds.append(time.perf_counter() - started)
    print(f"SECONDS {sum(seconds[1:])}")


def time_cycles(folder: Path) -> tuple[float, int]:
    """Views a second, and the mean number of triangles in a scene."""
    from synth import load_config

    config = load_config("city", {"time": "day"})
    views, seconds, triangles = 0, 0.0, 0
    for number in SCENES:
        described, count = describe_scene(config, number)
        file = folder / f"scene{number}.json"
        file.write_text(json.dumps(described | {"size": config.size}))
        command = ["blender", "-b", "--python-exit-code", "1", "--python", __file__, "--", file]
        printed = subprocess.check_output(command, text=True)
        seconds += float(printed.split("SECONDS ")[1].split()[0])
        views, triangles = views + len(described["cameras"]), triangles + count
    return views / seconds, triangles // len(SCENES)


def main() -> None:
    from jobs import render

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="save Blender's pictures here")
    keep = parser.parse_args().keep
    with tempfile.TemporaryDirectory() as scratch:
        folder = (keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        cycles, triangles = time_cycles(folder)
    render(8)  # fills the kernel cache
    ours = OUR_FRAMES / render(OUR_FRAMES).seconds
    version = subprocess.check_output(["blender", "--version"], text=True).splitlines()[0]
    print(f"{version} Cycles, {triangles:,} triangles: {cycles:.2f} RGB views/s")
    print(
        f"synth render, {OUR_FRAMES} frames: {ours:.1f} labelled pairs/s, {ours / cycles:.1f} times"
    )


if __name__ == "__main__":
    if "bpy" in sys.modules:
        render_in_blender(Path(sys.argv[-1]))
    else:
        main()
