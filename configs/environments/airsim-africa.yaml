# Every name here is from AirSim's own create_ir_segmentation_map.py, the script behind AirSim-W.
# The flight area and the animals' body_share are estimates.
# With --set classes=[person,animal], all the species are one class.
description: AirSim's Africa level (AirSim-W), with its animals, poachers and trucks
backend: airsim
classes: [person, truck, elephant, zebra, rhinoceros, hippopotamus, crocodile]
camera: {altitude_m: [61, 122], pitch_deg: 45, roll_deg: 0, fov_deg: 50}
climate: {latitude_deg: [-25, -15], season: [summer, winter], weather: clear}
materials:
  elephant: &hide {colours: ["#77706a"], emissivity: 0.96, inertia: [900, 1300], body_share: [0.35, 0.6], grain: 0.3, texture_k: [0.5, 2], flat_class: elephant}
  hippopotamus: {<<: *hide, flat_class: hippopotamus}
  rhinoceros: {<<: *hide, flat_class: rhinoceros}
  zebra: {<<: *hide, emissivity: 0.98, inertia: [200, 400], body_share: [0.55, 0.8], flat_class: zebra}
  crocodile: {<<: *hide, inertia: [1500, 2200], body_share: [0.1, 0.25], flat_class: crocodile}
airsim:
  default_material: soil
  meshes:
    - {pattern: ".*base_terrain.*", material: soil}
    - {pattern: ".*instancedfoliageactor.*", material: foliage}
    - {pattern: ".*water_plane.*", material: water}
    - {pattern: ".*elephant.*", material: elephant, label: elephant, else_label: animal}
    - {pattern: ".*zebra.*", material: zebra, label: zebra, else_label: animal}
    - {pattern: ".*crocodile.*", material: crocodile, label: crocodile, else_label: animal}
    - {pattern: ".*rhinoceros.*", material: rhinoceros, label: rhinoceros, else_label: animal}
    - {pattern: ".*hippo.*", material: hippopotamus, label: hippopotamus, else_label: animal}
    - {pattern: ".*poacher.*", material: shirt, label: person}
    - {pattern: ".*truck.*", material: car_body, label: truck}
  area: {north_m: [-200, 200], east_m: [-200, 200], ground_down_m: null}
