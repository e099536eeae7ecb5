name: campus
description: Courts, tracks, plazas, car parks and tree-lined roads, from 45 to 135 m up
camera:
  altitude_m: [45, 135]
  pitch_deg: [25, 45, 65, 85, 90]
  fov_deg: [16, 22, 31]
climate:
  season: {winter: 3, spring: 2, summer: 1, autumn: 2}
  weather: {clear: 14, cloudy: 4, overcast: 1.5, fog: 0.25, rain: 0.25}
world:
  layout: streets
  lots: {offices: 3, houses: 0.5, car_park: 4, park: 3, plaza: 2.5, courts: 3, track: 1, pond: 0.3}
  vehicle_mix: {car: 95, van: 2, truck: 1.5, bus: 1.5}
  people: [0.12, 0.5]
  vehicles: [0.8, 1.8]
  trees: [0.7, 1.8]
  clutter: [0.4, 1.4]
labels: {padding_px: 0.9, padding_share: null}
thermal:
  sensor:  # a drone's camera is mostly focused far off, and records to its own card
    blur_px: [0.45, 0.7, 1.1]
    defocus_px: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2]
    upscale: 1
    interlace_px: 0
    max_gain_per_k: [14, 30, 46, 75]
    codec_quality: [50, 95]
    text_chance: 0.03
    reticle_chance: 0.02
