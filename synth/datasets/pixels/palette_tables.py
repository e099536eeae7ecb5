"""The colours of the usual thermal palettes, from cold to hot.

Each is given as `level:colour` knots, with straight lines between them. They follow the palette
files of FLIR's cameras, the tables of DJI's Thermal SDK, and matplotlib's maps.
"""

from functools import cache

import cv2
import numpy as np

_FLIR_YCRCB = {
    "iron": (
        "0:10658c 12:1a78a2 23:2488b1 35:2e98b9 48:39a6ba 63:46b2b4 80:55bda4 98:64c48c "
        "115:73c673 133:82c659 150:91c241 168:a0bb2d 185:afb122 203:bea622 220:cd9930 "
        "233:d88d46 245:e28262 255:eb7982"
    ),
    "rainbow": (
        "0:197a9f 9:1a79a3 16:276fa6 31:3a61af 48:4f52be 63:5d48c2 73:6743b7 80:6a43a4 "
        "88:6d478b 95:78546b 103:88654a 112:997535 127:af8a25 137:b79823 144:b79b24 159:afaa2d "
        "176:95bf43 192:67de6b 204:63df74 208:65dd77 223:8cc26f 240:baa36b 248:d1936d "
        "255:da8d71"
    ),
    "rainbow-hc": (
        "0:108080 31:62d5c3 62:1f75c3 93:9a1ba2 125:386369 158:bf9018 191:2fb56e 223:64ca67 "
        "255:e6827f"
    ),
    "lava": (
        "0:108080 21:4b6aae 44:544eaa 85:644392 107:549a95 128:53bb7d 149:54cf6c 172:72d959 "
        "192:82cd3e 212:a3b42b 234:bfa01b 255:eb8080"
    ),
    "arctic": (
        "0:1f75c1 26:2b6def 39:4b55dc 56:7e3fbf 73:b029a0 84:ae339a 96:9c4b92 129:668080 "
        "184:84cb3d 221:bfa01b 255:e4856d"
    ),
}
_RGB = {
    "dji-iron-red": ("0:000020 31:200060 95:b500a4 127:ff4000 223:ffff00 255:ffffc8"),
    "dji-fulgurite": ("0:000000 95:ff0000 191:ffff00 255:ffffff"),
    "dji-hot-iron": ("0:000000 95:208080 191:ffff00 239:ff4000 255:e00000"),
    "dji-medical": (
        "0:402040 31:e040e0 63:2020ff 95:13f0f0 143:00a000 179:e0e70e 191:ffff13 199:ffe016 "
        "223:ff2020 255:ffffff"
    ),
    "dji-arctic": (
        "0:002040 31:0040ff 63:00a03c 95:80ff00 127:ffff00 191:ff0000 223:fc00fc 255:ffffff"
    ),
    "dji-rainbow1": (
        "0:800000 31:ff00c1 41:cf00ff 83:0000ff 126:00ffff 169:00ff00 211:ffff00 255:ff0000"
    ),
    "dji-tint": ("0:000000 179:ffffff 203:ffa0a0 223:ff6262 255:e00000"),
    "spectrum": "0:0000ff 64:00ffff 128:00ff00 191:ffff00 255:ff0000",
    "matplotlib-rainbow": (
        "0:7f00ff 38:3373f8 64:00b4eb 96:40ecd3 121:72febb 137:92fda9 159:beec8e 191:feb461 "
        "217:ff733b 255:ff0000"
    ),
    "matplotlib-jet": (
        "0:00007f 28:0000fe 32:0000ff 86:00d8ff 90:02e8f4 96:15ffe1 163:edff08 169:ffe900 "
        "227:fe1200 232:e80000 255:7f0000"
    ),
    "nipy-spectral": (
        "0:000000 13:770088 25:870098 26:820099 38:0200a9 51:0000dd 64:0077dd 75:0095dd "
        "77:0099db 90:00aaa8 102:00aa87 115:009900 153:00ff00 166:bbfe00 179:eeec00 192:ffc900 "
        "204:ff9900 217:fe0000 229:de0000 242:cc0000 255:cccccc"
    ),
    "gist-rainbow": (
        "0:ff0028 8:ff0100 55:feff00 102:00ff00 149:00fffc 196:0001ff 243:fd00ff 255:ff00bf"
    ),
    "gist-ncar": (
        "0:000080 13:005e05 27:0000ee 28:000eff 41:00c0ff 52:00f1fe 55:00feeb 67:00fa9c "
        "79:00fe1f 82:13fb00 94:5fce00 106:7bf500 110:88ff0f 121:baff3b 133:f1ff0b 136:fff700 "
        "148:ffda00 161:ffb90d 175:ff4700 188:ff0900 190:ff0023 202:ff00f8 204:f106ff "
        "216:9e32fd 229:eb7fee 255:fef7fe"
    ),
    "coolwarm": (
        "0:3a4cc0 32:6182ea 66:90b2fe 97:b9d0f8 128:dddcdb 154:f2c9b5 185:f6a384 209:ea7b60 "
        "234:d1493e 247:bf282e 255:b30326"
    ),
    "spectral": (
        "0:5e4fa2 26:3389bc 51:66c2a5 76:a9dca4 102:e6f598 128:fefebd 153:fee08b 180:fcaa5f "
        "204:f46d43 231:d13a4e 255:9e0142"
    ),
    "blue-yellow-red": (
        "0:313695 26:4576b4 51:74add1 76:a9d8e8 101:ddf1f7 128:fefebe 153:fee090 178:fdae61 "
        "204:f46d43 230:d62f26 255:a50026"
    ),
    "bwr": ("0:0000ff 127:fefeff 255:ff0000"),
    "seismic": ("0:00004c 64:0101ff 127:fdfdff 191:ff0000 255:7f0000"),
    "gnuplot": (
        "0:000000 2:16000c 8:2d0031 21:49007e 33:5b00b9 48:6e01ec 61:7c03fe 75:8a06f5 89:960acf "
        "105:a31186 128:b42000 160:c93e00 196:df7300 227:f0b300 255:ffff00"
    ),
    "gnuplot2": ("0:000000 64:0000ff 107:8700ff 146:ff4db1 234:fffd01 235:ffff04 255:ffffff"),
    "afmhot": ("0:000000 64:800000 128:ff8000 191:fffe7f 255:ffffff"),
    "cmrmap": (
        "0:000000 32:26267f 64:4d26be 96:9a337e 127:fd3f27 159:e57e00 188:e5b816 192:e5c01b "
        "222:e5e47b 255:ffffff"
    ),
    "terrain": ("0:333399 38:0098fe 64:01cc66 127:fdfe98 191:805c54 255:ffffff"),
}
_OPENCV = (
    *("jet", "turbo", "inferno", "magma", "plasma", "viridis", "cividis", "parula", "hot"),
    *("rainbow", "hsv", "bone", "ocean", "pink", "deepgreen", "cool"),
    *("spring", "summer", "autumn", "winter"),
)
_VIDEO_RANGE = (np.array([16, 128, 128]), np.array([255 / 219, 255 / 224, 255 / 224]))


def _from_knots(knots: str) -> np.ndarray:
    levels, colours = zip(*(knot.split(":") for knot in knots.split()), strict=True)
    values = np.array([list(bytes.fromhex(colour)) for colour in colours])
    return np.stack([np.interp(range(256), list(map(int, levels)), v) for v in values.T], 1)


def _ycrcb_to_rgb(colours: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(colours.round().clip(0, 255).astype(np.uint8)[None], cv2.COLOR_YCrCb2RGB)[0]


@cache
def palette_tables() -> dict[str, np.ndarray]:
    """Each palette's 256 colours as uint8 R, G, B."""
    tables = {}
    for name, knots in _FLIR_YCRCB.items():
        stored, (zero, gain) = _from_knots(knots), _VIDEO_RANGE
        tables[name] = _ycrcb_to_rgb((stored - zero) * gain + (0, 128, 128))
        # The same numbers, written into a JPEG without being stretched from the video range.
        tables[f"{name}-pale"] = _ycrcb_to_rgb(stored)
    for name, knots in _RGB.items():
        tables[name] = _from_knots(knots).round().astype(np.uint8)
    for name in _OPENCV:
        code = getattr(cv2, f"COLORMAP_{name.upper()}")
        colours = cv2.applyColorMap(np.arange(256, dtype=np.uint8), code).reshape(256, 3)[:, ::-1]
        tables[f"opencv-{name}" if name in tables else name] = colours.copy()
    return tables
