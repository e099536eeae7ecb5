train: images/train
val: images/val
names:
  0: person
  1: car
  2: van
  3: truck
  4: bus
  5: bicycle
