# The recipe of the shipped detector: synth train --preset thermal --out runs/thermal
# It lies over centre.yaml. Every frame is rendered during the run, and none is real.
model: centre
modality: ir
weights: imagenet
image_size: 640
classes: [person, car, truck, bus, bicycle, animal, boat, bird, drone]
rename: {van: car}
steps: 56000
epochs: 100
batch: 16
cpu_processes: 2
learning_rate: 0.004
trunk_rate: 0.25
rendered:
  frames_per_scene: 8
  windows_per_frame: 20
  set:
    classes: [person, car, van, truck, bus, bicycle, animal, boat, bird, drone]
  environments:
    - {env: campus, share: 3}
    - {env: city, share: 2}
    - {env: street, share: 1.5}
    - {env: street, share: 1.5, set: {camera: {object_px: [18, 40, 110], thin_out_px: 18}}}
    - {env: street, share: 2, set: {size: 384x288, camera: {object_px: [25, 45, 70, 150], thin_out_px: 30}}}
    - {env: savanna, share: 2.5}
    - {env: wilderness, share: 1}
    - {env: farmland, share: 0.6}
    - env: farmland  # livestock, from near and mostly from straight above
      share: 1
      set:
        camera: {altitude_m: [12, 90], pitch_deg: [35, 80, 90, 90]}
        world: {lots: {meadow: 6, field: 1, farmyard: 1}, animals: [1, 3], people: [0.1, 0.4]}
    - {env: forest, share: 0.5}
    - {env: coast, share: 1}
    # A flyer of two or three pixels gets a box that can be seen.
    - {env: sky, share: 1.8, set: {labels.min_box_px: 6}}
    - {env: sky, share: 1.2, set: {size: 640x512, samples: 2, labels.min_box_px: 8}}
