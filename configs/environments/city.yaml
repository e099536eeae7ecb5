name: city
description: Streets, offices, houses, car parks and squares, from 35 to 130 m up
world:
  layout: streets
  lots: {offices: 5, houses: 3, car_park: 3.5, park: 2, plaza: 2, courts: 1, pond: 0.5}
