name: street
description: Crowds and traffic from poles, buildings and cars, 1 to 15 m up
camera:
  mount: {pole: 3, building: 2, car: 2.5, ground: 2.5}
  altitude_m: [1, 15]
  pitch_deg: [-6, 55]
  fov_deg: [22, 36, 62]
  object_px: [35, 60, 90, 190]
  thin_out_px: 45
  aim_at_target: 1
world:
  layout: avenues
  size_m: 160
  lots: {shops: 5, offices: 2.5, houses: 1.5, car_park: 2, park: 2, plaza: 2.5, courts: 0.5, works: 1.2}
  backdrop: {open_land: 2, skyline: 1}
  people: [0.1, 0.3, 0.7]
  vehicles: [0.4, 1.3]
  trees: [0.2, 1.1]
  clutter: [0.4, 1.4]
  vehicle_mix: {car: 90, van: 5, truck: 2.5, bus: 2.5}
thermal:
  sensor:  # fixed cameras are mostly in focus, and spread a scene with sky in it over all their levels
    blur_px: [0.4, 0.6, 1.1]
    defocus_px: [0, 0, 0, 0, 0, 0, 0, 0, 0, 2.5]
    video_blur_px: [0, 0.2, 0.7]
    max_gain_per_k: [9, 22, 40, 75]
    linear_share: [0, 0.15, 0.4, 1]
labels: {padding_share: 0.03, min_size_px: 8, min_visible: 0.35, min_contrast: 10, hidden_parts: true}
