"""Parameters and GFLOPs of each ablation step, beside the papers' figures.

python -m benchmarks.detect_size
"""

from synth.core.text import table
from synth.detect.networks import build_network, count_gflops, count_parameters
from synth.detect.papers.fusion import THUMBNAIL_PX, Selector
from synth.detect.spec import CHANNELS, PARTS, Spec

PAPERS = {  # by model and number of parts: millions of parameters, and GFLOPs
    ("egd", 3): (3.5, 8.5),
    ("vifm", 0): (4.3, 11.2),
    ("vifm", 1): (4.3, 11.3),
    ("vifm", 2): (3.9, 10.1),
    ("vifm", 3): (3.5, 9.8),
    ("vifm", 4): (3.5, 9.8),
}


def measure(**fields) -> list[str]:
    spec = Spec(classes=("first", "second"), **fields)
    network = build_network(spec).for_inference()
    gflops = count_gflops(network, CHANNELS[spec.modality], 640, 640)
    return [f"{count_parameters(network) / 1e6:.2f}", f"{gflops:.1f}"]


def main() -> None:
    rows = [["2 classes, 640x640", "M parameters", "GFLOPs", "paper's M", "paper's GFLOPs"]]
    for model in ("egd", "vifm"):
        for count in range(len(PARTS[model]) + 1):
            parts = PARTS[model][:count]
            name = f"  + {parts[-1]}" if parts else f"{model}, all parts off"
            paper = PAPERS.get((model, count), "--")
            rows.append([name, *measure(model=model, modality="rgbt", parts=parts), *paper])
    for width in (0.25, 1):
        figures = measure(model="yolov4", modality="rgb", width=width)
        rows.append([f"yolov4, width {width}", *figures, *"--"])
    rows.append(["centre, thermal", *measure(model="centre", modality="ir"), *"--"])
    selector = Selector().eval()
    gflops = count_gflops(selector, 4, THUMBNAIL_PX, THUMBNAIL_PX)
    rows.append(["selector", f"{count_parameters(selector) / 1e6:.2f}", f"{gflops:.3f}", *"--"])
    print(table(rows))


if __name__ == "__main__":
    main()
