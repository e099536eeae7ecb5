# Every name here is unconfirmed. `synth airsim check` shows which patterns fit your copy of the
# level, and with --write starts a description from the names it finds.
description: AirSim's City level (CityEnviron), with its traffic and pedestrians
backend: airsim
classes: [person, car, van, truck, bus]  # add boat if the level has any
camera: {altitude_m: [50, 110], pitch_deg: 45, roll_deg: 0, fov_deg: 50}
climate: {weather: {clear: 8, fog: 1, rain: 1}}  # AirSim has no clouds
airsim:
  default_material: wall
  meshes:
    - {pattern: ".*(landscape|grass|lawn).*", material: grass}
    - {pattern: ".*(road|street|asphalt|highway|intersection).*", material: asphalt}
    - {pattern: ".*(sidewalk|pavement|curb|plaza).*", material: paving}
    - {pattern: ".*roof.*", material: flat_roof}
    - {pattern: ".*(window|glass).*", material: window}
    - {pattern: ".*(sign|lamp|light|pole|hydrant).*", material: painted_metal}
    - {pattern: ".*(water|lake|river|ocean).*", material: water}
    - {pattern: ".*(bush|hedge|shrub).*", material: shrub}
    - {pattern: "(.*_)?tree.*|.*foliage.*", material: foliage}
    - {pattern: '(.*_)?(car|vehicle|sedan|suv|hatchback|taxi)s?(_c)?[\d_]*', material: car_body, label: car}
    - {pattern: '(.*_)?van(_c)?[\d_]*', material: car_body, label: van}
    - {pattern: '(.*_)?truck(_c)?[\d_]*', material: car_body, label: truck}
    - {pattern: '(.*_)?bus(_c)?[\d_]*', material: car_body, label: bus}
    - {pattern: '(.*_)?(boat|ship|yacht|ferry)(_c)?[\d_]*', material: boat_hull, label: boat}
    - {pattern: '.*(person|pedestrian|human|character)(_c)?[\d_]*', material: shirt, label: person}
  area: {north_m: [-200, 200], east_m: [-200, 200], ground_down_m: null}
