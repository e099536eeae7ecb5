# Blocks has no people or vehicles, so shapes of their size stand in. Use it to try a set-up.
# "upstream" marks names from AirSim's own scripts, docs and pull requests; the rest are unconfirmed.
description: AirSim's Blocks level, with shapes standing in for people and cars
backend: airsim
classes: [person, car]
camera: {altitude_m: [25, 50], pitch_deg: 45, roll_deg: 0, fov_deg: 50, aim_at_target: 0}
climate: {weather: {clear: 8, fog: 1, rain: 1}}  # AirSim has no clouds
airsim:
  default_material: concrete
  meshes:
    - {pattern: "ground.*", material: asphalt}  # upstream
    - {pattern: "templatecube.*|cylinder.*", material: wall}  # upstream
    - {pattern: "orangeball.*|.*cone.*", material: plastic}  # upstream
  targets:
    - label: person
      material: shirt
      move: "person.*"
      spawn: [Cylinder]
      else_move: ".*cone.*"
      count: [4, 12]
      scale: [0.5, 0.5, 1.75]
      pivot_height_m: 0.875
      ground: [asphalt, concrete]
    - label: car
      material: car_body
      move: 'car[\d_]*'
      spawn: [1M_Cube_Chamfer, Cube]  # the first is upstream
      else_move: "orangeball.*"
      count: [2, 6]
      scale: [4.4, 1.8, 1.5]
      pivot_height_m: 0.75
      radius_m: 2.5
      ground: [asphalt, concrete]
  area: {north_m: [-40, 40], east_m: [-40, 40], ground_down_m: 1}
