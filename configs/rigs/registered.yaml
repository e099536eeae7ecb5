# Both cameras see exactly the same view at the same moment.
rig:
  rgb: &same {fov_deg: null, offset_m: [0, 0, 0], misalign_deg: 0, distortion: 0, delay_s: 0}
  ir: *same
