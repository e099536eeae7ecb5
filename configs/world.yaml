# The registry of all that a world can hold. docs/architecture.md says how to add to it.

# A module of synth/world/layout, and its functions.
layouts:
  streets: [streets, avenues]
  country: [country, mountain]
  coast: [coast]
lots:
  town_lots: [offices, shops, houses, car_park, park, plaza, works]
  sports_lots: [courts, track]
  farm_lots: [field, meadow, farmyard]
  wild_lots: [woods, clearing, pond, scree, grassland, thicket, woodland, waterhole, outcrop]
backdrops:
  backdrops: [open_land, skyline, mountains, hills, power_line]

# What people do in a place. Elsewhere they do as the row of `person` says.
poses_by_place:
  court: {play: 3, run: 1.5, stand: 3, walk: 3}
  running_lane: {run: 1, walk: 1}
  park: &resting {walk: 3, stand: 3, sit: 1.5, crouch: 0.7, lie: 0.5}
  garden: *resting
  sideline: *resting
  woods: *resting
  clearing: *resting
  pond: *resting
  field: *resting
  meadow: *resting
  beach: {walk: 3, stand: 2, sit: 2, lie: 2}
  shallows: {swim: 1}
  open_water: {swim: 1}

# make           a module of synth/world/assets and its function, which gets `options`
# role           how it is placed, and which density of `world` multiplies its number
# label          its class
# variants       shapes in all, and `per_scene` in one scene. Each fifth of a class is kept for val
# near_px_per_m  seen larger than this, it gets a finer mesh
# scale          the range of its size
# group          how many stand together, `group_chance` of the time, about `gap_m` apart
# seasons        multiplies its number
# pool_m         the width of a lamp's pool of light
# lives          place -> groups a hectare. A place is a lot, or a part of one that its code names
kinds:
  person:
    make: people.person
    role: person
    label: person
    variants: 100
    per_scene: 8
    near_px_per_m: 24
    poses: {walk: 6, stand: 3, run: 0.3, crouch: 0.2, play: 0, wave: 0, sit: 0, lie: 0, curl: 0, swim: 0}
    lives: {
      road: 8, pavement: 135, busy_pavement: 420, path: 200, lane: 55, car_park: 22, yard: 55, garden: 9,
      park: 16, plaza: 75, sideline: 50, court: 1070, running_lane: 120, woods: 14, clearing: 22, pond: 25,
      works: 25, field: 10, meadow: 12, farmyard: 14, scree: 14, veld: 1.2, beach: 35, quay: 60, shallows: 14,
      open_water: 1.5}

  # Vehicles are placed along roads and in bays, by `world.vehicle_mix`.
  car: {make: vehicles.car, role: vehicle, label: car, variants: 100, per_scene: 16}
  van: {make: vehicles.van, role: vehicle, label: van, variants: 15}
  truck: {make: vehicles.truck, role: vehicle, label: truck, variants: 20}
  bus: {make: vehicles.bus, role: vehicle, label: bus, per_scene: 2}
  bicycle: {make: vehicles.bicycle, role: cycle, label: bicycle}
  scooter: {make: vehicles.scooter, role: cycle, variants: 16, per_scene: 4, lives: {town: 7}}
  boat: {make: boats.boat, role: boat, label: boat, variants: 60, per_scene: 14, scale: [0.9, 1.1], lives: {open_water: 2, shallows: 1.5}}
  bird: {make: flyers.bird, role: flyer, label: bird, variants: 100, per_scene: 12, poses: {fly: 3, glide: 1}}
  drone: {make: flyers.drone, role: flyer, label: drone, variants: 150, per_scene: 12}

  deer: &animal
    make: animals.quadruped
    role: animal
    label: animal
    variants: 20
    near_px_per_m: 24
    options: {body_m: [1.15, 0.38, 0.48], shoulder_m: 1, neck_m: 0.45, head_m: 0.3, leg_m: 0.032, neck_deg: 55, features: [antlers]}
    scale: [0.7, 1.25]
    poses: {graze: 4, stand: 2, walk: 2, lie: 2}
    group: [2, 9]
    group_chance: 0.6
    gap_m: 3.5
    lives: {woods: 0.5, clearing: 1, field: 0.2, meadow: 0.2, scree: 0.3}
  boar:
    <<: *animal
    options: {body_m: [1.1, 0.42, 0.55], shoulder_m: 0.8, neck_m: 0.12, head_m: 0.42, leg_m: 0.04, neck_deg: 0}
    gap_m: 2
    lives: {woods: 0.3, clearing: 0.4, field: 0.1, veld: 0.1}
  sheep:
    <<: *animal
    options: {body_m: [0.95, 0.48, 0.5], shoulder_m: 0.75, neck_m: 0.22, head_m: 0.25, leg_m: 0.028, hide: wool}
    scale: [0.75, 1.15]
    group: [4, 35]
    group_chance: 0.85
    gap_m: 1.8
    lives: {meadow: 0.7, grassland: 0.25, scree: 0.1}
  cattle:
    <<: *animal
    options: {body_m: [1.75, 0.7, 0.82], shoulder_m: 1.4, neck_m: 0.38, head_m: 0.5, leg_m: 0.06, neck_deg: 12, hide: short_fur, features: [tail]}
    scale: [0.75, 1.1]
    group: [3, 18]
    group_chance: 0.85
    lives: {meadow: 0.7, farmyard: 1, grassland: 0.25, waterhole: 0.3}
  dog:
    <<: *animal
    options: {body_m: [0.68, 0.22, 0.28], shoulder_m: 0.56, neck_m: 0.16, head_m: 0.23, leg_m: 0.024, neck_deg: 40, features: [tail]}
    poses: {walk: 4, stand: 2, lie: 1, graze: 1}
    group: [2, 3]
    group_chance: 0.1
    lives: {park: 2, farmyard: 2, garden: 0.5, beach: 1, veld: 0.05}
  antelope:
    <<: *animal
    options: {body_m: [1.15, 0.38, 0.48], shoulder_m: 1, neck_m: 0.45, head_m: 0.3, leg_m: 0.03, neck_deg: 50, hide: short_fur, features: [horns]}
    scale: [0.7, 1.45]
    group: [2, 16]
    gap_m: 4.5
    lives: {veld: 0.7, waterhole: 1.5}
  elephant:
    <<: *animal
    options: {body_m: [3.2, 1.65, 1.85], shoulder_m: 2.9, neck_m: 0.15, head_m: 1.45, leg_m: 0.25, neck_deg: 15, hide: bare_hide, features: [trunk, tail]}
    scale: [0.55, 1.1]
    poses: {stand: 4, walk: 4, graze: 1, lie: 0.3}
    group: [2, 8]
    gap_m: 7
    lives: {veld: 0.15, waterhole: 0.8}

  broadleaf: &tree
    make: plants.broadleaf
    role: tree
    variants: 12
    near_px_per_m: 26
    scale: [0.55, 1.3]
    seasons: {winter: 0, spring: 0.65, summer: 0.8, autumn: 0.2}
    lives: &trees {
      avenue: 1, planting: 100, garden: 50, park: 125, woods: 190, wood_edge: 70, pond: 70, hedgerow: 250,
      meadow: 6, scree: 6}
  autumn_tree: {<<: *tree, variants: 6, options: {material: autumn_foliage}, seasons: {winter: 0, spring: 0, summer: 0, autumn: 0.4}}
  bare_tree: {<<: *tree, make: plants.bare_tree, seasons: {winter: 0.55, spring: 0.15, summer: 0.02, autumn: 0.2}, lives: {<<: *trees, veld: 12, woodland: 40}}
  conifer: {<<: *tree, make: plants.conifer, variants: 6, per_scene: 2, seasons: {winter: 0.25, spring: 0.2, summer: 0.2, autumn: 0.2}}
  # Towns plant broad-leaved trees that stay green.
  evergreen: {<<: *tree, variants: 6, per_scene: 2, seasons: {winter: 0.3, spring: 0, summer: 0, autumn: 0}, lives: {avenue: 1, planting: 100, garden: 50, park: 125}}
  acacia: {<<: *tree, make: plants.acacia, per_scene: 5, scale: [0.6, 1.6], seasons: {}, lives: {veld: 3, woodland: 45, thicket: 8, waterhole: 8}}
  bush: {make: plants.bush, role: plant, near_px_per_m: 35, scale: [0.4, 1.9], lives: {
    planting: 150, bed: 700, garden: 90, park: 100, woods: 90, clearing: 70, pond: 120, meadow: 20, scree: 30, veld: 14, thicket: 30}}
  thicket: {make: plants.thicket, role: plant, per_scene: 5, near_px_per_m: 26, scale: [0.6, 1.5], lives: {veld: 1.5, thicket: 45, woodland: 8, clearing: 3}}
  tall_grass: {make: plants.tall_grass, role: plant, variants: 6, scale: [0.7, 1.5], lives: {grassland: 16, waterhole: 25, clearing: 14, pond: 25}}
  hedge: {make: plants.hedge, role: plant, variants: 3, per_scene: 2, near_px_per_m: 35}

  office: {make: buildings.office, role: building, variants: 60, per_scene: 4}
  shops: {make: buildings.shops, role: building, variants: 60, per_scene: 5}
  high_rise: {make: buildings.high_rise, role: building, variants: 30, per_scene: 6}
  house: {make: buildings.house, role: building, variants: 20, per_scene: 4}
  barn: {make: buildings.barn, role: building, variants: 8}
  kerb: {make: props.block, options: {material: kerb}, variants: 1}
  wall: {make: props.block, options: {material: trim}, variants: 1}
  quay: {make: props.block, options: {material: concrete}, variants: 1}
  jetty: {make: props.block, options: {material: wood}, variants: 1}

  street_lamp: {make: props.street_lamp, role: lamp, variants: 40, per_scene: 4, pool_m: 11, lives: {town: 4.5}}
  garden_lamp: {make: props.garden_lamp, role: lamp, variants: 40, per_scene: 5, pool_m: 5, lives: {town: 7}}
  floodlight: {make: props.floodlight, role: lamp, variants: 40, per_scene: 5, pool_m: 20, lives: {town: 9, courts: 90}}

  heap: &clutter {make: props.heap, variants: 80, per_scene: 14, group: [1, 6], group_chance: 0.12, lives: {town: 23, courts: 12, wild: 4, works: 500}}
  stack: {<<: *clutter, make: props.stack, variants: 60, per_scene: 10, gap_m: 3, scale: [0.7, 1.6], lives: {town: 5, works: 260, farmyard: 15, quay: 60}}
  cabinet: {<<: *clutter, make: props.cabinet, variants: 40, per_scene: 8, lives: {town: 14}}
  bollard: {<<: *clutter, make: props.bollard, variants: 40, per_scene: 5, group_chance: 1, lives: {town: 7}}
  sign: {<<: *clutter, make: props.sign, variants: 40, per_scene: 5, lives: {town: 5, busy_pavement: 60}}
  post: {<<: *clutter, make: props.post, variants: 40, per_scene: 6, lives: {town: 10, wild: 12, veld: 2}}
  bench: {<<: *clutter, make: props.bench, variants: 8, per_scene: 2, lives: {town: 5}}
  shed: {<<: *clutter, make: props.shed, variants: 40, per_scene: 8, gap_m: 4.5, lives: {town: 14, works: 40}}
  raised_bed: {<<: *clutter, make: props.raised_bed, variants: 40, per_scene: 6, gap_m: 5, lives: {town: 5, plaza: 15}}
  planter: {<<: *clutter, make: street_furniture.planter, variants: 60, per_scene: 8, lives: {town: 4, busy_pavement: 80}}
  billboard: {<<: *clutter, make: street_furniture.billboard, variants: 30, gap_m: 4, lives: {town: 1, busy_pavement: 25}}
  stall: {<<: *clutter, make: street_furniture.stall, variants: 30, gap_m: 4.5, lives: {plaza: 6, busy_pavement: 18, beach: 5}}
  rock: {<<: *clutter, make: landforms.rock, variants: 16, per_scene: 5, scale: [0.4, 1.6], lives: {park: 15, wild: 45, scree: 160, veld: 4, beach: 25}}
  boulder: {<<: *clutter, make: landforms.rock, scale: [2, 7], gap_m: 3, group_chance: 0.5, lives: {scree: 14, outcrop: 40}}
  termite_mound: {make: landforms.termite_mound, variants: 16, per_scene: 5, lives: {veld: 1.2}}
  log: {<<: *clutter, make: props.log, variants: 8, per_scene: 3, lives: {wild: 25, farmyard: 15, veld: 2}}
  bale: {<<: *clutter, make: props.bale, variants: 5, per_scene: 1, lives: {farmyard: 25, stubble: 60}}
  buoy: {make: props.bollard, role: float, scale: [1, 2], lives: {open_water: 1.5, shallows: 5}}

  fence: {make: props.fence, variants: 40, per_scene: 4}
  barrier: {make: street_furniture.barrier, per_scene: 2}
  traffic_light: {make: street_furniture.traffic_light, variants: 20}
  utility_pole: {make: street_furniture.utility_pole, variants: 20, per_scene: 2}
  gantry: {make: street_furniture.gantry, per_scene: 1}
  tower: {make: props.tower, variants: 8}
  basket: {make: props.basket, variants: 5, per_scene: 1}
  goal: {make: props.goal, variants: 5, per_scene: 1}
  pylon: {make: landforms.pylon, variants: 6, per_scene: 1}
  crag: {make: landforms.mountain, options: {material: mountainside, rugged: true}, variants: 6, per_scene: 2}
  hill: {make: landforms.mountain, options: {material: wooded_slope, rugged: false}, variants: 6, per_scene: 2}
