name: sky
description: Birds and drones from the ground, against sky, cloud, skylines, mountains and water
size: 320x256
samples: 3
frames_per_scene: 10
classes: [bird, drone]
camera:
  mount: ground
  altitude_m: [1.5, 5, 30]
  pitch_deg: [-25, 3]
  fov_deg: [1, 6, 18, 34]
climate:
  humidity: [0.25, 0.7]
  weather: {clear: 8, cloudy: 7, overcast: 3, fog: 0.5, rain: 0.5}
world:
  layout: {country: 5, coast: 2, streets: 1}
  size_m: 400
  relief_m: [0, 12]
  lots: {field: 4, meadow: 4, farmyard: 1, woods: 1.5, houses: 0.2}
  backdrop: {open_land: 3, skyline: 3, mountains: 1.5, hills: 1.5, power_line: 0.7}
  people: 0
  vehicles: 0
  animals: 0
  boats: [0, 0.3]
  trees: [0.15, 0.6]
  clutter: [0.1, 0.8]
flyers:
  count: [1, 4]
clip: {camera_speed_m_s: 0, camera_turn_deg_s: [-0.5, 0.5]}
thermal:
  sensor:  # cameras that watch the sky have long lenses, and often write on the picture
    blur_px: [0.35, 0.55, 1]
    defocus_px: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2.5]
    smear_px: [0, 0, 0.3, 1.2]
    upscale: [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2]
    interlace_px: 0
    video_blur_px: [0, 0.2, 0.7]
    detail_gain: [1, 1, 1.2, 1.9]
    detail_levels: [0, 0, 10, 45]
    codec_quality: [40, 75, 95]
    max_gain_per_k: [8, 22, 40, 75]
    far_blur_px: [0, 0, 0, 1, 5]
    local_contrast: [0, 0.1, 0.7, 1]
    vignette_k: [-1, 0, 0, 1, 5]
    rings_k: [0, 0, 0, 0.4]
    text_chance: 0.25
    reticle_chance: 0.2
labels: {min_size_px: 1, min_visible: 0.4}
