name: wilderness
description: Steep rock, scree, snow and dense woods, with lone people, for search and rescue
classes: [person, animal]
camera:
  altitude_m: [30, 100]
  pitch_deg: [35, 90]
  fov_deg: [24, 52]
climate:
  latitude_deg: [38, 60]
  air_temp_c: [-12, 16]
  snow_cover: [0.1, 0.6, 1]
world:
  layout: mountain
  size_m: 240
  relief_m: [25, 90]
  lots: {woods: 4, clearing: 3, scree: 3}
  lane_surface: soil
  poses: {lie: 3, sit: 2.5, curl: 2, stand: 1.5, walk: 1.5, crouch: 1, wave: 1}
  people: [0.15, 0.5]
  vehicles: 0
  trees: [0.7, 1.7]
