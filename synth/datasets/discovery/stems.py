"""What public data sets encode in their file names."""

import re
from typing import Any

_EXPORT_HASH = re.compile(r"(?:_(?:png|jpe?g|bmp|tiff?))?\.rf\.[0-9a-z]+$", re.IGNORECASE)
_HIT_UAV = re.compile(r"([01])_(\d{2,3})_(\d{2})_(\d)_(\d{5})")
_VIP_CUP = re.compile(r"(?:IR_|V_)?((?:BIRD|DRONE|AIRPLANE|HELICOPTER)_\d+)_(\d+)", re.IGNORECASE)
_VISDRONE = re.compile(r"(\d{7})_\d{5}_d_\d{7}")


def without_export_hash(stem: str) -> str:
    """Remove the `_png.rf.<hash>` that Roboflow appends."""
    return _EXPORT_HASH.sub("", stem) if ".rf." in stem else stem


def is_vip_cup(stem: str) -> bool:
    return bool(re.match(r"(IR_|V_)?(BIRD|DRONE)_\d", stem, re.IGNORECASE))


def meta_from_stem(stem: str) -> dict[str, Any]:
    plain = without_export_hash(stem)
    if match := _HIT_UAV.fullmatch(plain):
        return {
            "night": match[1] == "1",
            "altitude_m": int(match[2]),
            "pitch_deg": int(match[3]),
            "serial": int(match[5]),
            "scene": plain.rpartition("_")[0],
        }
    if match := _VIP_CUP.fullmatch(plain):
        return {"scene": match[1].upper(), "clip": match[1].upper(), "clip_frame": int(match[2])}
    if match := _VISDRONE.fullmatch(plain):
        return {"scene": match[1]}
    return {} if plain == stem else {"scene": plain}  # augmented copies of one picture
