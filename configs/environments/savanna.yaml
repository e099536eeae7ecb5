name: savanna
description: Herds and people among bush, tracks and waterholes, for wildlife counts and patrols
classes: [person, animal]
night_fraction: 0.7
camera:
  altitude_m: [35, 80, 140]
  pitch_deg: [25, 50, 90]
  fov_deg: [24, 55]
climate:
  latitude_deg: [-28, 10]
  air_temp_c: [10, 26]
  season: {winter: 2, spring: 1, summer: 1, autumn: 1}
  weather: {clear: 14, cloudy: 4, overcast: 1.5, rain: 0.5}
world:
  layout: country
  size_m: 360
  relief_m: [0, 8]
  lots: {grassland: 4, thicket: 3, woodland: 3, waterhole: 1, outcrop: 0.7}
  lane_surface: {soil: 3, gravel: 1}
  people: [0.1, 0.5]
  vehicles: [0, 0.2]
  trees: [0.3, 1.5]
  vehicle_mix: {car: 6, truck: 1}
