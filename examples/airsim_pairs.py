"""Check a running AirSim, then take a few labelled pairs from it.

Start the Blocks level with the settings.json from `synth airsim settings`, then:

    python examples/airsim_pairs.py [PORT]
"""

import sys

import synth

overrides = {"airsim.port": int(sys.argv[1])} if sys.argv[1:] else {}

report = synth.check_airsim("airsim-blocks", overrides=overrides)
print(f"{report['dialect']}; to label: {report['labelled']}")

# The simulator is put back as it was when the loop ends, however it ends.
for frame in synth.iter_frames("airsim-blocks", frames=2, overrides=overrides):
    print(frame.stem, frame.meta["time"], frame.ir.image.shape, f"{len(frame.ir.boxes)} boxes")
