name: campus
description: Courts, tracks, plazas, car parks and tree-lined roads, from 50 to 140 m up
camera:
  altitude_m: [50, 140]
  pitch_deg: [25, 90]
  fov_deg: [17, 29]
climate:
  season: {winter: 3, spring: 2, summer: 1, autumn: 2}
  weather: {clear: 14, cloudy: 4, overcast: 1.5, fog: 0.25, rain: 0.25}
world:
  layout: streets
  lots: {offices: 3, houses: 0.5, car_park: 4, park: 3, plaza: 2.5, courts: 3, track: 1, pond: 0.3}
  vehicle_mix: {car: 95, van: 2, truck: 1.5, bus: 1.5}
  trees: [0.6, 1.7]
