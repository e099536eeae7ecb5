# DJI Matrice 30T: thermal 640x512 at 61 degrees diagonal, and the 4:3 wide camera at 84 degrees.
# The offset, misalignment, distortion and delay are estimates.
size: 1280x960
camera: {fov_deg: 49.4}
thermal: {size: 640x512}
rig:
  rgb: {fov_deg: 71.5, offset_m: [0.04, 0, 0], misalign_deg: 0.8, distortion: [0, 0.02], delay_s: [-0.1, 0.1]}
  ir: {fov_deg: null, offset_m: [0, 0, 0], misalign_deg: 0, distortion: [0.04, 0.1], delay_s: 0}
