name: forest
description: Wooded hills, clearings and a track, with people partly under the canopy
camera:
  altitude_m: [40, 100]
  pitch_deg: [40, 90]
  fov_deg: [22, 50]
world:
  layout: country
  relief_m: [4, 18]
  lots: {woods: 6, clearing: 4, pond: 0.4}
  lane_surface: [gravel, soil]
  hedges: 0
  vehicle_mix: {car: 8, van: 1, truck: 1}
  trees: [0.7, 1.3]
