# Strength of each distortion at levels 1 to 5. Lengths are for a frame whose long side is
# `reference_px`, and grow in proportion on larger frames.
reference_px: 320

levels:
  # The VIP Cup 2025 names a level for each of these seven but gives no parameters. The figures are
  # from the organisers' later robustness benchmark, which calls them its own calibration
  # (github.com/rdharini2001/ICIP_2025_Data_Release, paper/analysis/avid_c.py).
  speckle:
    sigma: [0.05, 0.10, 0.18, 0.28, 0.40]
  salt_pepper:
    fraction: [0.005, 0.01, 0.02, 0.04, 0.08]
  gaussian_noise:
    sigma_of_255: [5, 10, 18, 28, 40]
  gaussian_blur:
    sigma_px: [0.5, 1, 2, 3.5, 5.5]
  illumination:
    strength: [0.10, 0.20, 0.35, 0.50, 0.70]
    cell_px: [32, 32, 32, 32, 32]
  motion_blur:
    length_px: [3, 7, 11, 17, 25]
  jitter:
    shift_px: [1, 3, 6, 10, 15]
    angle_deg: [0.5, 1.5, 3, 5, 8]
    zoom: [0.01, 0.02, 0.03, 0.04, 0.05]

  # These three are this project's own.
  fog:
    transmission: [0.8, 0.65, 0.5, 0.35, 0.2]
  low_light:
    exposure: [0.4, 0.2, 0.1, 0.04, 0.015]
  misalignment:
    shift_px: [1, 2, 4, 6, 10]
    angle_deg: [0.1, 0.25, 0.5, 1, 2]
    zoom: [0.002, 0.005, 0.01, 0.015, 0.025]

presets:
  vipcup:
    speckle: 2
    salt_pepper: 2
    gaussian_noise: 3
    gaussian_blur: 4
    illumination: 4
    motion_blur: 4
    jitter: 5
