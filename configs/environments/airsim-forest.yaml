# Only InstancedFoliageActor is a name from AirSim's own scripts; the rest are unconfirmed.
# Add people to the level as Movable actors named Person_1, Person_2 and so on. Without any,
# cylinders of a person's size stand in.
description: A forest or mountain level (LandscapeMountains), with people stood on open ground
backend: airsim
classes: [person]
camera: {altitude_m: [30, 70], pitch_deg: 45, roll_deg: 0, fov_deg: 50, aim_at_target: 0}
climate: {weather: {clear: 8, fog: 1, rain: 1}}  # AirSim has no clouds
airsim:
  default_material: leaf_litter
  meshes:
    - {pattern: ".*(landscape|terrain|grass).*", material: grass}
    - {pattern: ".*(road|path|track|trail).*", material: gravel}
    - {pattern: ".*(rock|stone|cliff|boulder).*", material: rock}
    - {pattern: ".*(water|lake|river).*", material: water}
    - {pattern: ".*(bush|shrub|fern).*", material: shrub}
    - {pattern: ".*(tree|pine|birch).*|instancedfoliageactor.*", material: needles}
    - {pattern: ".*(log|stump|trunk).*", material: bark}
  targets:
    - label: person
      material: coat
      move: ".*(person|human|hiker|mannequin).*"
      spawn: [Cylinder]
      count: [2, 10]
      scale: [0.5, 0.5, 1.75]
      pivot_height_m: 0.875
      ground: [leaf_litter, grass, gravel]
  area: {north_m: [-150, 150], east_m: [-150, 150], ground_down_m: null}
