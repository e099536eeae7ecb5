# The recipe of the shipped detector: synth train --preset thermal --out runs/thermal
# It lies over centre.yaml. Every frame is rendered during the run, and none is real.
model: centre
modality: ir
weights: imagenet
min_box_px: 11  # an object of two or three pixels gets a box that can be seen
classes: [person, car, truck, bus, bicycle, animal, boat, bird, drone]
rename: {van: car}
steps: 18000
epochs: 100
batch: 32
cpu_processes: 2
average_decay: 0.9995
augment:
  aim: 0.7
  thermal: {clutter: 0.3, overdrive: 0.25, invert: 0.05}
rendered:
  frames_per_scene: 8
  windows_per_frame: 20
  set:
    classes: [person, car, van, truck, bus, bicycle, animal, boat, bird, drone]
  environments:
    - {env: campus, share: 2.4}
    - env: campus  # full car parks and busy courts, seen at a slant
      share: 1
      set:
        camera: {pitch_deg: [20, 35, 65]}
        world: {lots: {car_park: 5, courts: 3, plaza: 2, offices: 1}, people: [0.4, 1.2], vehicles: [1.6, 2.5]}
    - {env: city, share: 2}
    - {env: street, share: 1.2}
    - {env: street, share: 1.5, set: {camera: {object_px: [18, 40, 110], thin_out_px: 18}}}
    - {env: street, share: 1.6, set: {size: 384x288, camera: {object_px: [25, 45, 70, 150], thin_out_px: 30}}}
    - env: street  # near people, in crowds
      share: 1.7
      set:
        size: 384x288
        camera: {object_px: [40, 70, 100, 190], mount: {pole: 4, building: 1, ground: 3}}
        world: {people: [0.4, 1.3], vehicles: [0.05, 0.4]}
    - {env: savanna, share: 2.3}
    - {env: wilderness, share: 0.9}
    - {env: farmland, share: 0.5}
    - env: farmland  # livestock, from near and mostly from straight above
      share: 1.3
      set:
        camera: {altitude_m: [15, 90], pitch_deg: [35, 80, 90, 90], fov_deg: [25, 60]}
        world: {lots: {meadow: 6, field: 1, farmyard: 1}, animals: [1, 3], people: [0.1, 0.4], vehicles: [0, 0.1]}
    - {env: forest, share: 0.5}
    - {env: coast, share: 0.7, set: {camera.object_px: [12, 35, 120]}}
    # A spot in open sky is a bird, and no smudge.
    - {env: sky, share: 2.4, clutter: 0, set: {camera.aim_at_target: 0}}
    - {env: sky, share: 1.2, clutter: 0.5, set: {size: 640x512, samples: 2, camera.aim_at_target: 0}}
