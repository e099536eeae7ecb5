name: airsim-blocks
description: AirSim's Blocks level, with shapes standing in for people and cars
backend: airsim
device: cpu
frames: 100
frames_per_scene: 10
size: [640, 512]
samples: 2
time: mixed
night_fraction: 0.5
val_fraction: 0.2
classes: [person, car]
camera:
  altitude_m: [25.0, 50.0]
  pitch_deg: [45.0, 45.0]
  roll_deg: [0.0, 0.0]
  fov_deg: [50.0, 50.0]
  aim_at_target: 0.0
climate:
  season: {autumn: 1.0, spring: 1.0, summer: 1.0, winter: 1.0}
  weather: {clear: 8.0, fog: 1.0, rain: 1.0}
  latitude_deg: [25.0, 52.0]
  air_temp_c: null
  humidity: [0.3, 0.8]
  wind_m_s: [0.2, 4.0]
world:
  layout: streets
  size_m: 200.0
  relief_m: [0.0, 0.0]
  lots: {car_park: 1.0, offices: 1.0, park: 1.0}
  lane_surface: {asphalt: 1.0}
  hedges: 0.5
  vehicle_mix: {bus: 3.0, car: 86.0, truck: 4.0, van: 7.0}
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
airsim:
  default_material: concrete
  meshes:
  - {pattern: ground.*, material: asphalt, label: null}
  - {pattern: templatecube.*|cylinder.*, material: wall, label: null}
  - {pattern: orangeball.*|.*cone.*, material: plastic, label: null}
  targets:
  - label: person
    material: shirt
    move: person.*
    spawn: [Cylinder]
    else_move: .*cone.*
    count: [4, 12]
    scale: [0.5, 0.5, 1.75]
    pivot_height_m: 0.875
    move_pivot_height_m: 0.0
    radius_m: 0.5
    ground: [asphalt, concrete]
  - label: car
    material: car_body
    move: car[\d_]*
    spawn: [1M_Cube_Chamfer, Cube]
    else_move: orangeball.*
    count: [2, 6]
    scale: [4.4, 1.8, 1.5]
    pivot_height_m: 0.75
    move_pivot_height_m: 0.0
    radius_m: 2.5
    ground: [asphalt, concrete]
  area:
    north_m: [-40.0, 40.0]
    east_m: [-40.0, 40.0]
    ground_down_m: 1.0
  trust_assets: false
  host: 127.0.0.1
  port: 41451
  vehicle: ''
  camera: front_center
  timeout_s: 20.0
  reconnect_s: 30.0
  attempts: 5
  settle_s: 0.0
  night: auto
  max_unknown_fraction: 0.0
