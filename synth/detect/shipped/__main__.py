"""`python -m synth.detect.shipped RUN` makes a finished run the detector that `thermal` names."""

import sys
from pathlib import Path

from synth.core.errors import SynthError
from synth.core.files import write_atomic
from synth.detect import storage

MAX_BYTES = 15_000_000


def ship(run: Path | str) -> Path:
    """Copy the run's weights into the package, if they are what the model card says they are."""
    model = storage.read_model(storage.model_path(run))
    if (model.spec.model, model.spec.modality) != ("centre", "ir"):
        raise SynthError(f"{run} is not a thermal `centre` model, and only that is Apache-2.0.")
    if model.notes["frames"] or any(map(len, model.lineage.arrays.values())):
        raise SynthError(f"{run} has learnt from a data set. `thermal` sees only fresh renders.")
    # Half precision is plenty for kernels that only fine-tuning and `synth onnx` read.
    halved = {n: v.astype("float16") if v.ndim == 4 else v for n, v in model.tensors.items()}
    if len(content := model._replace(tensors=halved).packed()) > MAX_BYTES:
        raise SynthError(f"{run} takes {len(content):,} bytes, and the limit is {MAX_BYTES:,}.")
    write_atomic(storage.SHIPPED_FILE, content)
    return storage.SHIPPED_FILE


if __name__ == "__main__":
    try:
        print(f"Wrote {ship(sys.argv[1])}." if len(sys.argv) == 2 else __doc__)
    except SynthError as error:
        sys.exit(f"Error: {error}")
