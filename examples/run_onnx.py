"""Run a file from `synth onnx` on a uint8 frame: python run_onnx.py model.onnx frame.npy"""

import json
import os
import sys

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import numpy as np
import onnxruntime

session = onnxruntime.InferenceSession(sys.argv[1], providers=["CPUExecutionProvider"])
notes = {k: json.loads(v) for k, v in session.get_modelmeta().custom_metadata_map.items()}
frame = np.atleast_3d(np.load(sys.argv[2]))  # height, width, channels
images = np.full(session.get_inputs()[0].shape, 114 / 255, np.float32)
fits = min(images.shape[2] / frame.shape[0], images.shape[3] / frame.shape[1])
scale = min(fits, notes["image_size"] / max(frame.shape), fits if notes["enlarge"] else 1)
rows, columns = ((np.arange(int(side * scale)) / scale).astype(int) for side in frame.shape[:2])
images[0, :, : len(rows), : len(columns)] = frame[rows][:, columns].transpose(2, 0, 1) / 255

cells = session.run(None, {"images": images})[0][0].T
boxes, classes, scores = cells[:, :4] / scale, cells[:, 4:].argmax(1), cells[:, 4:].max(1)
left = np.argsort(-scores)[: np.sum(scores >= 0.25)]
while len(left):  # print the best box, and drop the others of its class that overlap it
    best, left = left[0], left[1:]
    print(notes["classes"][classes[best]], f"{scores[best]:.2f}", *boxes[best].round(1))
    low = np.maximum(boxes[left, :2], boxes[best, :2])
    shared = (np.minimum(boxes[left, 2:], boxes[best, 2:]) - low).clip(0).prod(1)
    areas = sum(np.prod(box[..., 2:] - box[..., :2], -1) for box in (boxes[left], boxes[best]))
    left = left[(shared < 0.5 * (areas - shared)) | (classes[left] != classes[best])]
