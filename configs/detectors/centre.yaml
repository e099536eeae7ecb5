# The defaults of `--model centre`. It learns from many small windows, most of them around objects.
model: centre
epochs: 10
windows_per_frame: 32
batch: 16
crop: 160
learning_rate: 0.004
trunk_rate: 0.2  # the full rate would soon erase what the trunk knows
weight_decay: 0.05
box_weight: 2
augment:
  scale: [0.6, 1.5]
  stretch: 1.15
  rotation_deg: 5
  aim: 0.75
  coarse: 0.06
  mosaic: 0
  noise: [0, 0.015]
  thermal: {contrast: 1.6, gamma: 1.6, brightness: 0.15, blur_px: 1.5, sharpen: 1.5, jpeg_quality: 30}
