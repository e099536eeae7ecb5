# "reported" marks names from AirSim's users, in its issues or their scripts; the rest are
# unconfirmed. `synth airsim check` shows which patterns fit your copy of the level.
description: AirSim's Neighborhood level (AirSimNH), with its parked cars
backend: airsim
classes: [person, car]  # add animal for its deer and raccoons
camera: {altitude_m: [30, 70], pitch_deg: 45, roll_deg: 0, fov_deg: 50}
climate: {weather: {clear: 8, fog: 1, rain: 1}}  # AirSim has no clouds
airsim:
  default_material: wall
  meshes:
    - {pattern: "landscape.*", material: grass}  # reported
    - {pattern: "road.*", material: asphalt}
    - {pattern: ".*(path|driveway|sidewalk|pavement).*", material: concrete}
    - {pattern: ".*roof.*", material: roof_tile}
    - {pattern: ".*window.*", material: window}
    - {pattern: ".*(fence|bench|chair|table).*", material: wood}
    - {pattern: ".*(sign|lamp|pole|hydrant).*", material: painted_metal}
    - {pattern: ".*swimming_pool.*", material: water}  # reported
    - {pattern: ".*(hedge|bush).*", material: shrub}
    - {pattern: "(tree|birch|fir)_.*|instancedfoliageactor.*", material: foliage}  # reported
    - {pattern: "deerbothbp.*|raccoonbp.*", material: fur, label: animal}  # reported
    - {pattern: 'car[\d_]+', material: car_body, label: car}  # reported; Car_Porch is no car
    # The level has no people. This finds any that you add.
    - {pattern: ".*(person|pedestrian|human|mannequin).*", material: shirt, label: person}
  area: {north_m: [-125, 125], east_m: [-125, 125], ground_down_m: 1}
