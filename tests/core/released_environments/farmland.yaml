name: farmland
description: Fields, hedges, lanes and farm buildings, for search and rescue
backend: embedded
device: cpu
frames: 100
frames_per_scene: 10
size: [640, 512]
samples: 2
time: mixed
night_fraction: 0.5
val_fraction: 0.2
classes: [person, car, van, truck, bus, bicycle]
camera:
  altitude_m: [35.0, 120.0]
  pitch_deg: [30.0, 90.0]
  roll_deg: [-2.0, 2.0]
  fov_deg: [22.0, 50.0]
  aim_at_target: 0.9
climate:
  season: {autumn: 1.0, spring: 1.0, summer: 1.0, winter: 1.0}
  weather: {clear: 11.0, cloudy: 5.0, fog: 1.0, overcast: 2.0, rain: 1.0}
  latitude_deg: [25.0, 52.0]
  air_temp_c: null
  humidity: [0.3, 0.8]
  wind_m_s: [0.2, 4.0]
world:
  layout: country
  size_m: 240.0
  relief_m: [0.0, 6.0]
  lots: {farmyard: 1.5, field: 5.0, meadow: 3.0, pond: 0.3, woods: 1.0}
  lane_surface: {asphalt: 2.0, gravel: 1.0, soil: 1.0}
  hedges: 0.7
  vehicle_mix: {car: 6.0, truck: 2.0, van: 2.0}
  people: [0.4, 1.1]
  vehicles: [0.5, 1.5]
  trees: [0.5, 1.5]
  clutter: [0.6, 1.7]
flyers:
  mix: {bird: 1.0, drone: 1.0}
  count: [0.0, 0.0]
  bird_span_px: [3.0, 36.0]
  drone_span_px: [5.0, 40.0]
  swarm_chance: 0.1
  swarm_size: [4.0, 14.0]
clip:
  frames: 0
  fps: 30.0
  camera_speed_m_s: [1.0, 6.0]
  camera_turn_deg_s: [-2.0, 2.0]
models: []
materials: {}
thermal:
  model: physical
  size: null
  sensor: {preset: generic}
visible:
  blur_px: [0.3, 0.6]
  noise: [0.7, 1.4]
  exposure_ev: [-0.4, 0.4]
  lamps_lit: [0.5, 1.0]
labels: {padding_px: 1.5, padding_share: 0.05, looseness_px: 0.0, min_box_px: 0.0,
  min_size_px: 3.0, min_visible: 0.45, max_truncation: 0.8}
output: {image_format: jpg, masks: false, depth: false, temperature: false}
