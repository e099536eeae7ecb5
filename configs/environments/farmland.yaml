name: farmland
description: Fields, hedges, lanes and farm buildings, for search and rescue
camera:
  altitude_m: [35, 120]
  pitch_deg: [30, 90]
  fov_deg: [22, 50]
world:
  layout: country
  size_m: 240
  relief_m: [0, 6]
  lots: {field: 5, meadow: 3, farmyard: 1.5, woods: 1, pond: 0.3}
  lane_surface: {asphalt: 2, gravel: 1, soil: 1}
  hedges: 0.7
  vehicle_mix: {car: 6, van: 2, truck: 2}
