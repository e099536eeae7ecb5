import base64
import json
import struct
from pathlib import Path

import cv2
import numpy as np
import pytest
import trimesh
from PIL import Image

from synth.config.world import UserModel
from synth.core.errors import SynthError
from synth.jobs.render import iter_frames
from synth.world.model_files.faces import area_vectors
from synth.world.user_models import read_user_model, read_user_models

MESHES = Path(__file__).parents[3] / "shared/data/meshes"
RED, BLUE = (1, 0, 0), (0, 0, 1)
# A floor 2 wide (x) and 4 long (z), and a fin 1 high at its +z end, on the +x side.
OBJ = """mtllib my car.mtl
v -1 0 -2
v 1 0 -2
v 1 0 2
v -1 0 2
o Floor
usemtl Red paint
f 1 2 3 4
v 1 1 2
o Fin
usemtl Blue
f 3 4 5
"""
MTL = "newmtl Red paint\nKd 1 0 0\nnewmtl Blue\nKd 0 0 1\n"


def load(path, **keys):
    return read_user_model(UserModel(path=path, size_m=1, **keys))


def write_obj(folder, obj=OBJ, mtl=MTL):
    folder.mkdir(exist_ok=True)
    (folder / "my car.mtl").write_bytes(mtl.encode())
    (folder / "car.obj").write_bytes(obj.encode())
    return folder / "car.obj"


def points_of(mesh, colour=None, material=None):
    wanted = [
        row
        for row, part in enumerate(mesh.parts)
        if material in (None, part.material)
        and (colour is None or np.allclose(part.colour, colour, atol=0.1))
    ]
    return mesh.corners[np.isin(mesh.part, wanted), :, :3]


def area(points):
    return np.linalg.norm(area_vectors(points), axis=1).sum()


def square_gltf():
    """A unit square in the x-z plane, as a fan, with u along x and v along z."""
    uv = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], "<f4")
    data = np.insert(uv, 1, 0, axis=1).tobytes() + uv.tobytes()
    primitive = {"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "mode": 6, "material": 0}
    return {
        "asset": {"version": "2.0"},
        "buffers": [
            {"uri": "data:application/octet-stream;base64," + base64.b64encode(data).decode()}
        ],
        "bufferViews": [{"buffer": 0, "byteLength": 80}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3"},
            {"bufferView": 0, "byteOffset": 48, "componentType": 5126, "count": 4, "type": "VEC2"},
        ],
        "materials": [{"name": "Paint", "pbrMetallicRoughness": {"baseColorFactor": [*RED, 1]}}],
        "meshes": [{"primitives": [primitive]}],
        "nodes": [{"mesh": 0}],
    }


def textured_gltf(folder, reference="top%20red.png", transform=(), blue_opacity=255):
    pixels = np.array([[(255, 0, 0, 255)], [(0, 0, 255, blue_opacity)]], np.uint8)
    Image.fromarray(pixels).save(folder / "Top Red.png")
    use = {"index": 0, "extensions": {"KHR_texture_transform": dict(transform)}}
    return square_gltf() | {
        "images": [{"uri": reference}],
        "textures": [{"source": 0}],
        "materials": [{"alphaMode": "MASK", "pbrMetallicRoughness": {"baseColorTexture": use}}],
    }


def add_view(header, values, **keys):
    content = base64.b64encode(values.tobytes()).decode()
    header["buffers"].append({"uri": f"data:application/octet-stream;base64,{content}"})
    view = {"buffer": len(header["buffers"]) - 1, "byteLength": values.nbytes}
    header["bufferViews"].append(view | keys)
    return {"bufferView": len(header["bufferViews"]) - 1}


def add_accessor(header, values, component=5126, **keys):
    shape = {"count": len(values), "type": f"VEC{values.shape[1]}", "componentType": component}
    header["accessors"].append(add_view(header, values) | shape | keys)
    return len(header["accessors"]) - 1


def write_gltf(folder, header):
    (folder / "model.gltf").write_text(json.dumps(header))
    return folder / "model.gltf"


@pytest.mark.parametrize(
    ("keys", "fin_tip"),
    [
        ({}, (0.5, 0.25, 0.25)),
        ({"place": "air"}, (0.5, 0.25, 0.125)),
        ({"heading_deg": 90}, (-0.25, 0.5, 0.25)),
        ({"up": "z"}, (-0.125, 0.25, 1)),
        ({"up": "z", "place": "road"}, (0.25, 0.125, 1)),
        ({"up": "x"}, (0.5, -0.125, 0.5)),
    ],
)
def test_size_axes_and_origin(tmp_path, keys, fin_tip):
    mesh = load(write_obj(tmp_path), **keys)
    assert np.ptp(mesh.bounds, axis=0).max() == pytest.approx(1)
    assert points_of(mesh, BLUE)[0, 2] == pytest.approx(fin_tip, abs=1e-6)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "# no mtllib here\n\n" + text.replace("\n", " \n\n\t").replace("v ", "v\t"),
        lambda text: text.replace("f 1 2 3 4", "f -4 -3 \\\n-2 -1 # floor"),
        lambda text: text.replace("mtllib my car.mtl", "mtllib C:\\Users\\me\\My Car.MTL"),
    ],
)
def test_an_untidy_obj_gives_the_same_mesh(tmp_path, saved):
    clean = load(write_obj(tmp_path / "clean"))
    untidy = load(write_obj(tmp_path / "untidy", saved(OBJ), saved(MTL)))
    assert untidy.parts == clean.parts
    assert np.array_equal(untidy.corners, clean.corners)


def test_materials_map_by_material_node_pattern_or_colour(tmp_path):
    path = write_obj(tmp_path)
    for key in ("blue", "FIN", "f?n", "#0505fa"):
        mesh = load(path, material="wood", materials={key: "window"})
        assert {part.material: part.colour for part in mesh.parts} == {"wood": RED, "window": BLUE}
    assert {part.colour for part in load(path, own_colours=False).parts} == {None}
    with pytest.raises(SynthError, match="It has: Blue, Fin, Floor, Red paint"):
        load(path, materials={"wing": "window"})
    with pytest.raises(SynthError, match="#00ff00, which no part of it has"):
        load(path, materials={"#00ff00": "window"})


def test_names_suggest_materials_unless_they_name_the_whole(tmp_path):
    named = OBJ.replace("o Fin", "o rearMotor.001").replace("mtllib", "g prop_drone\nmtllib")
    mesh = load(write_obj(tmp_path, named), label="drone")
    assert {part.material: part.colour for part in mesh.parts} == {
        "drone_shell": RED,
        "drone_motor": BLUE,
    }


@pytest.mark.parametrize(("transform", "red_x"), [({}, -0.25), ({"offset": [0, 0.5]}, 0.25)])
def test_a_texture_colours_the_right_half_of_a_large_face(tmp_path, transform, red_x):
    mesh = load(write_gltf(tmp_path, textured_gltf(tmp_path, transform=transform)))
    red = points_of(mesh, RED)
    assert area(red) == pytest.approx(0.5, abs=0.03)
    weights = np.linalg.norm(area_vectors(red), axis=1)
    assert np.average(red[..., 0].mean(1), weights=weights) == pytest.approx(red_x, abs=0.02)


def test_obj_textures_count_rows_from_the_bottom(tmp_path):
    textured_gltf(tmp_path)
    obj = OBJ.replace("f 1 2 3 4", "vt .5 .9\nvt .5 .1\nf 1/1 2/1 3/1 4/1")
    mtl = "".join(f"newmtl {n}\nmap_Kd -s 1 1 1 Top Red.png\n" for n in ("Red paint", "Blue"))
    mesh = load(write_obj(tmp_path, obj.replace("f 3 4 5", "f 3/2 4/2 5/2"), mtl))
    assert (len(points_of(mesh, RED)), len(points_of(mesh, BLUE))) == (2, 1)


def test_transparent_texels_are_holes(tmp_path):
    mesh = load(write_gltf(tmp_path, textured_gltf(tmp_path, blue_opacity=0)))
    assert area(points_of(mesh)) == pytest.approx(0.5, abs=0.03)


def test_nodes_nest_and_pass_their_names_down(tmp_path):
    upright = {"name": "Sign", "rotation": [0.5**0.5, 0, 0, 0.5**0.5], "children": [2]}
    nodes = [{"mesh": 0}, upright | {"translation": [0, 2, 0]}, {"mesh": 0, "scale": [1, 1, 0.5]}]
    path = write_gltf(tmp_path, square_gltf() | {"nodes": nodes})
    sign = points_of(load(path, materials={"sign": "wood"}), material="wood")
    assert (sign[..., 2].min(), sign[..., 2].max()) == pytest.approx((0.75, 1))


@pytest.mark.parametrize("suffix", [".glb", ".obj"])
def test_a_dense_mesh_is_simplified_and_keeps_its_shape_and_vertex_colours(tmp_path, suffix):
    ball = trimesh.creation.icosphere(5)
    ball.visual.vertex_colors = np.where(ball.vertices[:, 1:2] > 0, RED, BLUE).astype("u1") * 255
    ball.export(tmp_path / f"ball{suffix}")
    mesh = load(tmp_path / f"ball{suffix}", max_triangles=3000, place="air")
    assert 1500 < len(mesh.part) <= 3000
    assert area(points_of(mesh)) == pytest.approx(np.pi, rel=0.02)
    assert area(points_of(mesh, RED)) == pytest.approx(np.pi / 2, rel=0.1)
    assert points_of(mesh, RED)[..., 2].min() > -0.05


@pytest.mark.parametrize("reference", ["../Top Red.png", "{}/Top Red.png", "link.png"])
def test_nothing_outside_the_models_folder_is_read(tmp_path, reference):
    (tmp_path / "model").mkdir()
    (tmp_path / "model/link.png").symlink_to(tmp_path / "Top Red.png")
    path = write_gltf(tmp_path / "model", textured_gltf(tmp_path, reference.format(tmp_path)))
    with pytest.raises(SynthError, match="Nothing outside that folder is read"):
        load(path)
    assert len(load(path, own_colours=False).part) == 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"buffers": [{"uri": "http://127.0.0.1:0/a.bin"}]}, "may not fetch"),
        ({"buffers": [{"uri": "absent.bin"}]}, "it needs absent.bin"),
        ({"extensionsRequired": ["KHR_draco_mesh_compression"]}, "without compression"),
        ({"extensionsRequired": ["KHR_node_visibility"]}, "extension KHR_node_visibility"),
        ({"extensionsRequired": ["KHR_texture_basisu"]}, "KHR_texture_basisu.*own_colours"),
        ({"bufferViews": [{"buffer": 0, "byteLength": 40}]}, "damaged"),
        ({"asset": {"version": "1.0"}}, "only glTF 2"),
        ({"nodes": []}, "no triangles"),
        ({"nodes": [{"children": [0]}], "scenes": [{"nodes": [0]}]}, "form a loop"),
        ({"accessors": [{"bufferView": 0, "count": 10**10}]}, "past the limit"),
        ({"nodes": [{"mesh": 0, "scale": [float("nan")] * 3}]}, "not numbers"),
        ({"nodes": [{"mesh": 7}]}, "damaged"),
    ],
)
def test_a_bad_gltf_is_refused_plainly(tmp_path, change, message):
    with pytest.raises(SynthError, match=rf"model\.gltf: .*{message}"):
        load(write_gltf(tmp_path, square_gltf() | change))


@pytest.mark.parametrize("suffix", [".glb", ".obj"])
@pytest.mark.parametrize("seed", range(15))
def test_a_corrupted_file_loads_or_is_refused_plainly(tmp_path, suffix, seed):
    content = bytearray(trimesh.creation.box().export(file_type="glb"))
    content = content if suffix == ".glb" else bytearray(write_obj(tmp_path).read_bytes())
    rng = np.random.default_rng(seed)
    for position in rng.integers(len(content), size=2):
        content[position] = rng.choice(list(b"0123456789- \n"))
    (tmp_path / f"bad{suffix}").write_bytes(content[: None if seed % 3 else len(content) // 2])
    try:
        mesh = load(tmp_path / f"bad{suffix}")
    except SynthError as error:
        assert f"bad{suffix}" in str(error)
    else:
        assert np.isfinite(mesh.corners).all()


def test_other_formats_and_absent_files_are_named(tmp_path):
    (tmp_path / "old.glb").write_bytes(b"glTF" + struct.pack("<3I", 1, 0, 0))
    for name, message in (("a.fbx", "not a .gltf"), ("a.glb", "no such"), ("old.glb", "glTF 2")):
        with pytest.raises(SynthError, match=message):
            load(tmp_path / name)


@pytest.mark.skipif(not MESHES.is_dir(), reason="needs sample models")
def test_real_models_agree_across_formats_and_a_truck_faces_forward():
    gltf, obj = (load(MESHES / f"kaykit/{kind}/building_A.{kind}") for kind in ("gltf", "obj"))
    assert gltf.bounds == pytest.approx(obj.bounds, abs=1e-4)
    colours = [np.array([part.colour for part in mesh.parts]) for mesh in (gltf, obj)]
    assert colours[0] == pytest.approx(colours[1], abs=0.02)
    truck = load(
        MESHES / "kenney/vehicle-truck-red.glb", place="road", materials={"*front*": "wood"}
    )
    assert points_of(truck, material="wood")[..., 0].min() > 0
    assert points_of(truck, material="tyre")[..., 0].max() < 0


def test_a_model_is_rendered_and_labelled_only_in_its_split(tmp_path):
    trimesh.creation.box().export(tmp_path / "crate.glb")
    crate = {"path": tmp_path / "crate.glb", "label": "crate", "size_m": 3, "per_hectare": 60}
    overrides = {
        "classes": ["crate"],
        "models": [crate | {"split": "val"}],
        "frames_per_scene": 1,
        "val_fraction": 0.5,
        "camera": {"altitude_m": 80, "pitch_deg": 90, "fov_deg": 50},
    }
    frames = iter_frames("farmland", frames=2, size="160x128", overrides=overrides)
    sizes_px = {frame.split: frame.ir.boxes.targets.size_px for frame in frames}
    assert len(sizes_px["train"]) == 0
    assert 6 < np.median(sizes_px["val"]) < 14  # 3 m is 6.4 px; more when turned and padded


@pytest.mark.parametrize(("has_base", "expected"), [(True, 0.5), (False, 0.25)])
def test_sparse_values_replace_those_of_the_buffer_or_zeros(tmp_path, has_base, expected):
    header = square_gltf()
    indices = add_view(header, np.array([2, 3], "<u2")) | {"componentType": 5123}
    values = add_view(header, np.array([[1, 0, 2], [0, 0, 2]], "<f4"))
    header["accessors"][0]["sparse"] = {"count": 2, "indices": indices, "values": values}
    if not has_base:
        del header["accessors"][0]["bufferView"]
    assert area(points_of(load(write_gltf(tmp_path, header)))) == pytest.approx(expected)


def test_interleaved_and_quantised_positions(tmp_path):
    header, rows = square_gltf(), [[0, 0, 0, 9], [127, 0, 0, 9], [127, 0, -128, 9], [0, 0, -127, 9]]
    view = add_view(header, np.array(rows, "i1"), byteStride=4)
    header["accessors"][0] |= view | {"componentType": 5120, "normalized": True}
    header["extensionsRequired"] = ["KHR_mesh_quantization"]
    assert area(points_of(load(write_gltf(tmp_path, header)))) == pytest.approx(1)


def test_instances_load_as_the_same_copies_as_child_nodes(tmp_path):
    rng, header = np.random.default_rng(0), square_gltf()
    turns = rng.normal(size=(3, 4))
    turns = (turns / np.linalg.norm(turns, axis=1, keepdims=True) * 32767).astype("<i2")
    shifts, scales = rng.uniform(0.5, 3, (2, 3, 3)).astype("<f4")
    attributes = {
        "TRANSLATION": add_accessor(header, shifts),
        "ROTATION": add_accessor(header, turns, 5122, normalized=True),
        "SCALE": add_accessor(header, scales),
    }
    parent, name = {"rotation": [0.6, 0, 0, 0.8], "scale": [1, 2, 1]}, "EXT_mesh_gpu_instancing"
    node = parent | {"mesh": 0, "extensions": {name: {"attributes": attributes}}}
    copied = load(write_gltf(tmp_path, header | {"nodes": [node], "extensionsRequired": [name]}))
    compose = trimesh.transformations
    matrices = [
        compose.translation_matrix(shift)
        @ compose.quaternion_matrix(np.roll(turn, 1))
        @ np.diag([*scale, 1])
        for shift, turn, scale in zip(shifts, turns, scales, strict=True)
    ]
    children = [{"mesh": 0, "matrix": matrix.T.ravel().tolist()} for matrix in matrices]
    (tmp_path / "nodes").mkdir()
    nodes = [parent | {"children": [3, 2, 1]}, *children]
    expected = load(write_gltf(tmp_path / "nodes", header | {"nodes": nodes}))
    assert len(copied.part) == 6
    assert copied.corners == pytest.approx(expected.corners, abs=1e-4)
    header["accessors"][attributes["SCALE"]]["count"] = 10**7
    with pytest.raises(SynthError, match="past the limit"):
        load(write_gltf(tmp_path, header | {"nodes": [node]}), up="z")


@pytest.mark.parametrize("own_colours", [True, False])
@pytest.mark.parametrize(
    ("mode", "opacity", "faces"),
    [("BLEND", 0, 2), ("MASK", 0.4, 2), ("BLEND", 0.05, 4), ("OPAQUE", 0, 4)],
)
def test_an_invisible_material_leaves_nothing(tmp_path, mode, opacity, faces, own_colours):
    header, base = square_gltf(), {"baseColorFactor": [*BLUE, opacity]}
    header["materials"].append({"alphaMode": mode, "pbrMetallicRoughness": base})
    header["meshes"].append(
        {"primitives": [header["meshes"][0]["primitives"][0] | {"material": 1}]}
    )
    header["nodes"].append({"mesh": 1, "translation": [0, 9, 0]})
    mesh = load(write_gltf(tmp_path, header), own_colours=own_colours)
    assert len(mesh.part) == faces
    assert (mesh.bounds[1, 2] < 0.1) == (faces == 2)  # nor does it count toward the size


def test_an_invisible_obj_material_leaves_nothing(tmp_path):
    assert len(load(write_obj(tmp_path, mtl=MTL + "d 0.000\n")).part) == 2


@pytest.mark.parametrize(("submerged", "height"), [(0.25, 0.75), (0.7, 0.3), (None, 0.95)])
def test_a_floating_model_is_cut_at_its_waterline(tmp_path, submerged, height):
    trimesh.creation.icosphere(3).export(tmp_path / "buoy.glb")
    mesh = load(tmp_path / "buoy.glb", place="water", submerged=submerged)
    assert mesh.bounds[:, 2] == pytest.approx([0, height], abs=1e-5)
    assert area(points_of(mesh)) == pytest.approx(np.pi * height, rel=0.01)  # a sphere's cap


def test_models_share_a_texture_and_too_many_are_drawn_by_faces(tmp_path):
    path = write_gltf(tmp_path, textured_gltf(tmp_path))
    models = [UserModel(path=path, size_m=size_m) for size_m in (1, 2)]
    assert len({part.texture for mesh in read_user_models(models) for part in mesh.parts}) == 1
    plain = read_user_models(models[:1] * 100)[0]
    assert {part.texture for part in plain.parts} == {None}
    assert area(points_of(plain, RED)) == pytest.approx(0.5, abs=0.03)


def from_above(path, *overrides, **keys):
    """A frame that is aimed at the model, and which of its pixels show one."""
    model = {"path": path, "label": "mat", "size_m": 8, "per_hectare": 3} | keys
    settings = [
        *(("models", [model]), ("classes", ["mat"]), "world.size_m=100", "world.lots=meadow"),
        *("world.trees=0", "world.clutter=0", "world.relief_m=0", "climate.weather=clear"),
        *("camera={altitude_m: 60, pitch_deg: 90, fov_deg: 18, aim_at_target: 1}", "time=12:00"),
        *("climate.season=summer", "climate.wind_m_s=1"),
        *("output.masks=true", "output.temperature=true", "thermal.sensor=ideal", *overrides),
    ]
    frame = next(iter_frames("farmland", size="192x192", overrides=settings))
    return frame, cv2.erode(frame.rgb.mask, np.ones((5, 5))) > 0


def test_a_texture_is_drawn_finer_than_the_faces_and_times_its_factor(tmp_path):
    header = textured_gltf(tmp_path)
    stripes = np.repeat([(255, 0, 255), (0, 255, 255)] * 8, 16, 0)[:, None].repeat(256, 1)
    Image.fromarray(np.uint8(stripes)).save(tmp_path / "Top Red.png")
    header["materials"][0]["pbrMetallicRoughness"]["baseColorFactor"] = [1, 1, 0, 1]
    frame, inside = from_above(write_gltf(tmp_path, header), max_triangles=100)
    red, green, blue = frame.rgb.image[inside].T.astype(int)
    assert min((red > green + 60).mean(), (green > red + 60).mean()) > 0.3
    assert blue.mean() < 0.7 * max(red.mean(), green.mean())


def test_a_dark_texture_is_hotter_in_the_sun_and_looks_as_its_plain_colour_does(tmp_path):
    header, seen = textured_gltf(tmp_path), {}
    for level in (60, 255):
        Image.new("RGB", (4, 4), (level,) * 3).save(tmp_path / "Top Red.png")
        frame, inside = from_above(write_gltf(tmp_path, header), per_hectare=3 + level / 1e4)
        seen[level] = frame.temperature_k[inside].mean(), frame.rgb.image[inside].mean()
    assert seen[60][0] > seen[255][0] + 2
    header["materials"][0]["pbrMetallicRoughness"] = {"baseColorFactor": [0.045] * 3 + [1]}
    frame, inside = from_above(write_gltf(tmp_path, header))
    assert frame.rgb.image[inside].mean() == pytest.approx(seen[60][1], abs=3)
