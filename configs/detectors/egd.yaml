# The EGD-YOLOv8n paper's recipe. Its short patience suits a start from pretrained weights.
epochs: 10
batch: 16
image_size: 640
crop: null
optimizer: SGD
learning_rate: 0.01
momentum: 0.937
weight_decay: 0.0005
cosine: true
patience: 3
box_weight: 5
stretch_ir: true
restore: true
augment:
  flip: 0.5
  rotation_deg: 15
  shear_deg: 2
  scale: [0.5, 1.5]
  mosaic: 0.5
  mixup: 0.2
  hue: 0.1
  saturation: 0.1
  brightness: 0.2
  contrast: 0.2
  noise: [0.01, 0.05]
