# Search and rescue over a campsite, with a class and a material of its own.
#
#   synth render --env examples/custom_environment/campsite.yaml --frames 20
extends: forest
name: campsite
description: Tents and people in meadows and clearings, from 25 to 50 m up
classes: [person, car]
camera: {altitude_m: [25, 50], pitch_deg: [50, 90], fov_deg: null}  # null: the sensor's lens
climate: {season: [summer, autumn], weather: {clear: 4, fog: 1}}
thermal: {sensor: h20t}
world:
  lots: {meadow: 3, clearing: 3, woods: 1}
  people: 3
materials:
  canvas:  # thin, and warmed a little by whoever is inside
    colours: ["#c8641e", "#2f6fb0", "#d6c23a", "#55703a"]
    emissivity: [0.88, 0.94]
    inertia: [100, 200]
    offset_k: [1, 6]
models:
  - path: tent.obj
    label: tent
    size_m: [2.4, 4]
    per_hectare: 40
    material: canvas
    own_colours: false
