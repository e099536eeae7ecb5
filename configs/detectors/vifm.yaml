# The VIFM paper's recipe. It gives the first four values; the others are YOLOv8's defaults.
epochs: 100
batch: 24
optimizer: SGD
learning_rate: 0.01
image_size: 640
crop: null
momentum: 0.937
weight_decay: 0.0005
augment:
  scale: [0.5, 1.5]
  mosaic: 1
  saturation: 0.7
  brightness: 0.4
  contrast: 0
