name: sky
description: Birds and drones seen from the ground, against sky, cloud, hills and
  tree lines
backend: embedded
device: cpu
frames: 100
frames_per_scene: 5
size: [320, 256]
samples: 4
time: mixed
night_fraction: 0.5
val_fraction: 0.2
classes: [bird, drone]
camera:
  altitude_m: [1.5, 8.0]
  pitch_deg: [-15.0, -3.0]
  roll_deg: [-2.0, 2.0]
  fov_deg: [20.0, 32.0]
  aim_at_target: 0.9
climate:
  season: {autumn: 1.0, spring: 1.0, summer: 1.0, winter: 1.0}
  weather: {clear: 9.0, cloudy: 6.0, fog: 1.0, overcast: 3.0, rain: 0.5}
  latitude_deg: [25.0, 52.0]
  air_temp_c: null
  humidity: [0.25, 0.7]
  wind_m_s: [0.2, 4.0]
world:
  layout: country
  size_m: 700.0
  relief_m: [0.0, 20.0]
  lots: {farmyard: 1.0, field: 4.0, meadow: 4.0, woods: 1.5}
  lane_surface: {asphalt: 1.0}
  hedges: 0.5
  vehicle_mix: {bus: 3.0, car: 86.0, truck: 4.0, van: 7.0}
  people: [0.0, 0.0]
  vehicles: [0.0, 0.0]
  trees: [0.15, 0.6]
  clutter: [0.02, 0.12]
flyers:
  mix: {bird: 1.0, drone: 1.0}
  count: [1.0, 4.0]
  bird_span_px: [3.0, 36.0]
  drone_span_px: [5.0, 40.0]
  swarm_chance: 0.1
  swarm_size: [4.0, 14.0]
clip:
  frames: 0
  fps: 30.0
  camera_speed_m_s: [0.0, 0.0]
  camera_turn_deg_s: [-0.5, 0.5]
models: []
materials: {}
thermal:
  model: physical
  size: null
  sensor:
    preset: generic
    blur_px: [0.45, 0.9]
    glare: [0.0, 0.06]
    netd_mk: [30.0, 90.0]
    blemishes: [0.0, 60.0]
    denoise: [0.0, 1.0]
    linear_share: [0.6, 1.0]
    tail_rejection: [0.005, 0.05]
    max_gain_per_k: [14.0, 70.0]
    centring: [0.0, 0.4]
    detail_gain: [1.0, 1.5]
    local_contrast: [0.55, 1.0]
    detail_levels: [0.0, 15.0]
    edge_noise_levels: [0.0, 3.0]
    video_blur_px: [0.0, 0.5]
    black_level: [0.0, 10.0]
    white_level: [245.0, 255.0]
visible:
  blur_px: [0.3, 0.6]
  noise: [0.7, 1.4]
  exposure_ev: [-0.4, 0.4]
  lamps_lit: [0.5, 1.0]
labels: {padding_px: 4.7, padding_share: 0.06, looseness_px: 0.0, min_box_px: 12.0,
  min_size_px: 1.0, min_visible: 0.45, max_truncation: 0.8}
output: {image_format: jpg, masks: false, depth: false, temperature: false}
