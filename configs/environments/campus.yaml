name: campus
description: Courts, tracks, plazas, car parks and tree-lined roads, from 40 to 130 m up
camera:
  altitude_m: [42, 130]
  pitch_deg: [25, 50, 72, 90, 90]
  fov_deg: [15, 20, 26, 38]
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
labels: {padding_share: null}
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
