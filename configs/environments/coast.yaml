name: coast
description: Boats, wakes and swimmers off a beach and in a harbour
classes: [person, boat, car]
camera:
  altitude_m: [20, 110]
  pitch_deg: [20, 90]
  fov_deg: [22, 52]
climate:
  humidity: [0.55, 0.9]
  wind_m_s: [0.5, 8]
world:
  layout: coast
  size_m: 320
  lots: {houses: 3, car_park: 2, park: 2, plaza: 1, meadow: 2}
  vehicle_mix: car
