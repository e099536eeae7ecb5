# The results and the ablation of docs/results.md. docs/study.md says what to put in data/.
#
#   synth study examples/study/public_data.yaml --out runs/study [--only campus --only real]
title: Rendered against real thermal frames
classes: [person, car, bird, drone]
rename: {OtherVehicle: ignore, DontCare: ignore}
seeds: [0, 1]
detector: {weights: imagenet}

# HIT-UAV's own splits share near-identical frames. These lists keep flight dates apart: train is
# from 15, 18 and 20 January 2021, and val from 14, 16 and 19 January.
sources:
  hit-uav train: {data: data/HIT-UAV/normal_xml, split: all, only: hit-uav-train.txt}
  aerial-cars: {data: data/aerial-cars}

tests:
  hit-uav: {data: data/HIT-UAV/normal_xml, split: all, only: hit-uav-val.txt}
  halmstad: {data: data/halmstad, split: val}

conditions:
  # Results
  real: {tests: hit-uav, use: hit-uav train}
  campus: {tests: hit-uav, render: campus}
  campus plus real: {tests: hit-uav, mix: [campus, real]}
  city: {tests: hit-uav, render: city}
  sky: {tests: halmstad, render: sky}
  real sky: {tests: halmstad, data: data/halmstad, split: train}

  # Ablation
  flat thermal: {tests: hit-uav, render: campus, set: {thermal.model: flat}}
  no sensor model: {tests: hit-uav, render: campus, set: {thermal.sensor: ideal}}
  no clutter: {tests: hit-uav, render: campus, set: {world.clutter: 0}}
  tight boxes:
    tests: hit-uav
    render: campus
    set: {labels: {padding_px: 0, padding_share: 0, looseness_px: 0, min_box_px: 0}}

  # The methods of Yang, Ma and Zakhor (arXiv 2201.03786), whose second is `flat thermal` above.
  # aerial-cars has no labelled people, so read only the car column for the first two rows.
  # Translators have seen unlabelled real frames, so no translated set is synthetic-only.
  RGB as grey: {tests: hit-uav, data: data/aerial-cars, grey: true}
  translated RGB: {tests: hit-uav, translate: aerial-cars}
  translated render:
    tests: hit-uav
    translate: &with_masks {render: campus, set: {output.masks: true}}
    translator: {rgb: [*with_masks, aerial-cars], ir: hit-uav train}
