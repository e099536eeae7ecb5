# There is no val split and Ultralytics needs one: it repeats train.
train: images/train
val: images/train
names:
  0: person
  1: car
  2: van
  3: truck
  4: bus
  5: bicycle
