name: sky
description: Birds and drones seen from the ground, against sky, cloud, hills and tree lines
size: 320x256
samples: 4
frames_per_scene: 5
classes: [bird, drone]
camera:
  altitude_m: [1.5, 8]
  pitch_deg: [-15, -3]
  fov_deg: [20, 32]
climate:
  humidity: [0.25, 0.7]
  weather: {clear: 9, cloudy: 6, overcast: 3, fog: 1, rain: 0.5}
world:
  layout: country
  size_m: 700
  relief_m: [0, 20]
  lots: {field: 4, meadow: 4, farmyard: 1, woods: 1.5}
  hedges: 0.5
  people: 0
  vehicles: 0
  trees: [0.15, 0.6]
  clutter: [0.02, 0.12]
flyers:
  count: [1, 4]
clip: {camera_speed_m_s: 0, camera_turn_deg_s: [-0.5, 0.5]}
thermal:
  sensor:
    blur_px: [0.45, 0.9]
    glare: [0, 0.06]
    linear_share: [0.6, 1]
    local_contrast: [0.55, 1]
    tail_rejection: [0.005, 0.05]
    netd_mk: [30, 90]
    edge_noise_levels: [0, 3]
    blemishes: [0, 60]
    denoise: [0, 1]
    max_gain_per_k: [14, 70]
    video_blur_px: [0, 0.5]
    centring: [0, 0.4]
    detail_gain: [1, 1.5]
    detail_levels: [0, 15]
    black_level: [0, 10]
    white_level: [245, 255]
labels: {padding_px: 4.7, padding_share: 0.06, min_box_px: 12, min_size_px: 1}
