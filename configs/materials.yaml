# What each surface is made of. docs/thermal.md explains the keys and says which values are
# measured and which are estimates. A pair is a range to draw from.
# texture: strength of [mottle, stains, streaks, cracks].

# Ground
asphalt: &asphalt
  colours: ["#4a4b4e", "#58595b", "#66666a", "#737270", "#3e4044"]
  emissivity: [0.92, 0.97]
  inertia: [1200, 2000]
  offset_k: [0, 2]
  texture: [0.5, 0.5, 0.6, 0.5]
  grain: 0.2
  texture_k: [0.15, 0.7]
concrete: &concrete
  colours: ["#9a9892", "#8b8a86", "#aaa69c", "#7f7d78"]
  emissivity: [0.91, 0.96]
  inertia: [1500, 2000]
  offset_k: [-0.3, 1.8]
  texture: [0.5, 0.6, 0.5, 0.5]
  grain: 0.15
  texture_k: [0.15, 0.8]
  joints_m: [[3, 7], [3, 7]]
paving:
  <<: *concrete
  colours: ["#9b968c", "#8c7f76", "#a39a88", "#85888a", "#96705f", "#77797b"]
  inertia: [1000, 1900]
  joints_m: [[0.4, 1.6], [0.4, 1.6]]
kerb: {colours: ["#b0aea8", "#989690"], inertia: [1700, 2400], offset_k: [-0.5, 2.5], texture: [0.6, 0.4, 0, 0.6], grain: 0.3, texture_k: [0.3, 1]}
marking: {colours: ["#d0d0ca", "#bcbcb4", "#a4a4a0", "#bda65a"], emissivity: [0.9, 0.96], inertia: [1200, 2000], offset_k: [0.5, 1.8], texture: [0.8, 0.8, 0.3, 0.5], grain: 0.5, texture_k: [0.2, 0.6]}
court: {colours: ["#4f7a5c", "#8c4f42", "#47688c", "#7c8a7c", "#9a9488"], inertia: [700, 1800], offset_k: [-0.3, 1.8], texture: [0.4, 0.4, 0.9, 0.6], grain: 0.12, texture_k: [0.2, 1.1]}
running_track: {colours: ["#9c4a3a", "#8a4538", "#3f6396"], inertia: [500, 1200], texture: [0.4, 0.4, 0.5, 0.2], grain: 0.1, texture_k: [0.2, 0.8]}
spot: {colours: ["#4a4640", "#6a665e", "#85817a"], inertia: [800, 2600], offset_k: [-2, 4.5], engine_k: [0, 5], grain: 1, texture_k: [0.5, 2.5]}
manhole: {colours: ["#3a3632", "#55504a", "#6a6a68"], emissivity: [0.8, 0.95], inertia: [1500, 2600], offset_k: [-1, 4], engine_k: [0, 7], grain: 0.4, texture_k: [0.3, 1]}
soil: &soil
  colours: ["#7a6248", "#66523e", "#8c785a", "#574838", "#94825f"]
  emissivity: [0.92, 0.96]
  inertia: [600, 1500]
  ventilation: [1, 1.6]
  evaporation: [0, 0.35]
  offset_k: [-1.5, 0.5]
  texture: [1, 0.9, 0.4, 0.1]
  grain: 0.5
  pattern: stones
  pattern_m: [4, 14]
  pattern_strength: [0, 0.3]
  bump: [0.03, 0.15]
  texture_k: [0.25, 0.9]
gravel: {<<: *soil, colours: ["#938b7d", "#a39b8a", "#7d776e"], inertia: [900, 1500], pattern_m: [2, 6], pattern_strength: [0.2, 1], bump: [0.1, 0.3]}
sand: {<<: *soil, colours: ["#c2ae86", "#b59f78", "#a8835c"], emissivity: [0.89, 0.94], inertia: [700, 1500], evaporation: [0, 0.1], offset_k: [-0.5, 1.5], pattern: ripples, pattern_m: [6, 20], texture_k: [0.1, 0.5]}
track: {<<: *soil, inertia: [1100, 1900], evaporation: [0, 0.15], offset_k: [0, 2], texture: [0.6, 0.3, 0.5, 0.1], texture_k: [0.15, 0.6]}
mud: {<<: *soil, colours: ["#4c4030", "#5a4a36"], inertia: [1500, 2500], evaporation: [0.4, 0.8], pattern: patches, pattern_m: [10, 40], pattern_strength: [0.5, 1.5]}
scree: {<<: *soil, colours: ["#85827c", "#6f6b64", "#9a948a"], inertia: [1100, 2000], pattern_m: [8, 30], pattern_strength: [0.6, 1.5], bump: [0.25, 0.5]}
rubble: {<<: *soil, colours: ["#938b7d", "#6f6b64", "#574838"], inertia: [300, 1800], evaporation: [0, 0.2], offset_k: [-1, 3], pattern_m: [3, 14], pattern_strength: [0.8, 2.2], bump: [0.2, 0.6], texture_k: [0.6, 2]}
cliff: &cliff {<<: *soil, colours: ["#85827c", "#6f6b64", "#8c7a66"], inertia: [1700, 2600], evaporation: 0, offset_k: [0, 2], pattern: crags, pattern_m: [20, 70], pattern_strength: [0.5, 1.5], bump: [0.3, 0.7]}
snow: {colours: ["#e8ecf2", "#dde2ea"], emissivity: [0.97, 0.99], inertia: [150, 450], evaporation: [0.7, 0.9], offset_k: [-3, -1], texture: [0.3, 0.1, 0.2, 0], grain: 0.1, pattern: ripples, pattern_m: [15, 60], bump: [0.03, 0.12], texture_k: [0.1, 0.5]}
mountainside: {<<: *cliff, pattern_m: [80, 600], texture_k: [0.5, 2.5]}
wooded_slope: {<<: *cliff, colours: ["#3f5a34", "#55603a"], inertia: [300, 1200], evaporation: [0.3, 0.7], pattern: tussocks, pattern_m: [120, 500], texture_k: [0.4, 1.5]}
ploughed: {<<: *soil, joints_m: [[0.5, 1.1], 0]}
grass: &grass
  colours: ["#55703a", "#637a3f", "#4a6535", "#74804a"]
  emissivity: [0.94, 0.98]
  inertia: [250, 800]
  ventilation: [1.4, 2.6]
  evaporation: [0.45, 0.75]
  offset_k: [-1.5, 0.5]
  texture: [0.8, 0.3, 0.2, 0]
  grain: 0.5
  pattern: tussocks
  pattern_m: [3, 16]
  pattern_strength: [0, 0.6]
  bump: [0.02, 0.14]
  texture_k: [0.15, 0.9]
  flat_class: grass
dry_grass: {<<: *grass, colours: ["#8a7f55", "#7a7450", "#6e6f45", "#948560"], ventilation: [1.1, 2], evaporation: [0.15, 0.5]}
veld: {<<: *grass, colours: ["#9a8a58", "#857a4e", "#a08a5e", "#6e7040"], inertia: [300, 1000], evaporation: [0.1, 0.5], texture: [0.7, 0.1, 0.1, 0], grain: 0.3, pattern: patches, pattern_m: [25, 220], pattern_strength: [0.2, 1.5], bump: [0, 0.08], texture_k: [0.2, 0.9]}
crop: {<<: *grass, colours: ["#4f7a35", "#a89a50", "#6c8a3c", "#b5a466"], joints_m: [[0.5, 1.6], 0]}
leaf_litter: {<<: *grass, colours: ["#5c4e34", "#4d4a2e", "#6b5638"], grain: 1}
water: &water {colours: ["#2a4048", "#33463c", "#2c3d52"], emissivity: [0.98, 0.99], gloss: 1, inertia: [8000, 20000], ventilation: [1.5, 2], evaporation: [0.6, 0.9], texture: [0.3, 0, 0.2, 0], pattern: ripples, pattern_m: [10, 25], bump: [0.01, 0.05], texture_k: [0.05, 0.3], flat_class: water}
sea: {<<: *water, colours: ["#1e3a4c", "#22484e", "#2c4450"], inertia: [40000, 90000], pattern_m: [25, 90], pattern_strength: [0.2, 1], bump: [0.05, 0.16], texture_k: [0.03, 0.25]}
mound: {<<: *soil, colours: ["#8c6a48", "#94825f"], inertia: [900, 1600], offset_k: [0, 1.5], engine_k: [0, 2.5]}
rock: {colours: ["#85827c", "#6f6b64", "#9a948a"], inertia: [1600, 2600], offset_k: [-1, 2], texture: [1, 0.6, 0, 0.8], grain: 0.6, pattern: crags, pattern_m: [3, 10], bump: [0.1, 0.3], texture_k: [0.3, 1]}

# Plants
foliage: &foliage
  colours: ["#3f6030", "#4c6e33", "#587a38", "#365530", "#66803c"]
  emissivity: [0.95, 0.98]
  sheet_j_m2k: [500, 1500]
  ventilation: [2.5, 7]
  evaporation: [0.5, 0.8]
  offset_k: [-0.8, 0.8]
  texture: [0.8, 0.4, 0, 0]
  grain: 0.8
  texture_k: [0.1, 0.5]
  flat_class: tree
autumn_foliage: {<<: *foliage, colours: ["#9a7a2c", "#a3602a", "#7d7a30", "#8a4526", "#55692f"]}
needles: {<<: *foliage, colours: ["#2c482c", "#345034", "#3c5530"]}
shrub: {<<: *foliage, ventilation: [1.8, 5], flat_class: shrub}
bark: {colours: ["#54463a", "#6a5e50", "#8a8478"], inertia: [500, 1300], ventilation: [1, 2], offset_k: [0, 3], texture: [0.6, 0.3, 0, 0], grain: 0.6, texture_k: [0.2, 0.8], flat_class: tree}
twig: {colours: ["#5a4a3e", "#6c5d4c"], sheet_j_m2k: [4000, 15000], ventilation: [2, 5], offset_k: [-0.3, 1.5], flat_class: tree}
stalk: {<<: *foliage, colours: ["#9a8a58", "#6e7a40", "#a89660"], ventilation: [1.5, 3.5], offset_k: [-1.5, 0], flat_class: grass}
straw: {colours: ["#b9a468", "#a08c58"], inertia: [150, 400], offset_k: [-0.5, 3], grain: 0.7, texture_k: [0.3, 1], flat_class: grass}

# Buildings and street furniture
wall: {colours: ["#b8ae9c", "#9c6a54", "#c9c5bc", "#8f8c88", "#a88a6a", "#7c4f42"], inertia: [900, 1700], indoor_share: [0.02, 0.2], offset_k: [-1, 1.5], texture: [0.5, 0.4, 0.4, 0], grain: 0.15, pattern: panels, pattern_m: [12, 50], pattern_strength: [0, 0.8], texture_k: [0.2, 0.8], joints_m: [[1, 6], [1, 3.2]]}
trim: {colours: ["#cfcbc2", "#8c8a86", "#a89c88"], inertia: [900, 2000], indoor_share: [0, 0.3], offset_k: [-1.5, 2], texture: [0.5, 0.5, 0, 0.3], texture_k: [0.2, 0.8]}
window: &window {colours: ["#26323c", "#34444e", "#1e2428"], emissivity: [0.7, 0.9], gloss: 1, sheet_j_m2k: [8000, 15000], ventilation: [1.5, 3], indoor_share: [0.05, 0.45], pattern: panels, pattern_m: [10, 40], pattern_strength: [0, 1], texture_k: [0.5, 3]}
lit_window: {<<: *window, colours: ["#34322e", "#2e3236", "#38342a"], indoor_share: [0.2, 0.7], glow: [0.3, 1.5]}
flat_roof: {colours: ["#5c5c5e", "#8a8884", "#b4b2ac", "#6c665e", "#45474a"], emissivity: [0.85, 0.95], inertia: [200, 1200], indoor_share: [0, 0.06], offset_k: [-1.5, 1], texture: [0.7, 1, 0.6, 0.5], grain: 0.25, pattern: panels, pattern_m: [20, 70], pattern_strength: [0, 1.5], texture_k: [0.3, 1.4], joints_m: [[1, 6], [4, 12]]}
roof_tile: {colours: ["#8f4c38", "#5a5654", "#7a5444", "#45484e", "#a4603f"], inertia: [400, 1100], indoor_share: [0, 0.06], texture: [0.7, 0.6, 0.5, 0], grain: 0.35, texture_k: [0.2, 0.9], joints_m: [[0.3, 0.5], [0.3, 0.5]]}
metal_roof: {colours: ["#8f969a", "#4a6a8c", "#7c4038", "#b9bcbc"], emissivity: [0.3, 0.9], gloss: [0.2, 0.7], sheet_j_m2k: [3000, 6000], texture: [0.4, 0.6, 0.6, 0], texture_k: [0.2, 1], joints_m: [[0.4, 1], 0]}
solar_panel: {colours: ["#1c2740"], emissivity: [0.75, 0.88], gloss: 1, sheet_j_m2k: [6000, 10000], ventilation: [1.5, 2], joints_m: [[0.8, 1.1], [0.8, 1.7]]}
painted_metal: {colours: ["#50555a", "#2f5a44", "#b8b8b4", "#2f4a78", "#8c3a30", "#26282a"], emissivity: [0.7, 0.95], gloss: [0.2, 0.8], sheet_j_m2k: [4000, 30000], ventilation: [1, 2.5], offset_k: [-1.5, 1.5], texture: [0.3, 0.3, 0, 0], texture_k: [0.2, 1]}
road_sign: {colours: ["#d8d8d4", "#2f5a9c", "#2c6a3c", "#c8a030"], emissivity: [0.45, 0.92], gloss: [0.4, 1], sheet_j_m2k: [3000, 8000], ventilation: [1.5, 3], pattern: panels, pattern_m: [3, 10], pattern_strength: [0, 1], texture_k: [0.3, 2]}
shutter: {colours: ["#8f969a", "#5a5c60"], emissivity: [0.5, 0.9], gloss: [0.1, 0.5], sheet_j_m2k: [4000, 9000], indoor_share: [0, 0.3], pattern: panels, pattern_m: [6, 20], pattern_strength: [0.3, 1.5], texture_k: [0.5, 2]}
wire: {colours: ["#202224"], emissivity: [0.6, 0.95], sheet_j_m2k: 5000, ventilation: [3, 6], offset_k: [0, 6]}
bare_metal: {colours: ["#a4a8aa", "#8c9094"], emissivity: [0.2, 0.6], gloss: [0.3, 0.9], sheet_j_m2k: [4000, 20000], ventilation: [1.5, 3]}
tarpaulin: {colours: ["#3c4a5a", "#5a5c4a", "#8c8e90", "#2a2a2c"], emissivity: [0.7, 0.95], sheet_j_m2k: [800, 4000], offset_k: [-2, 2], texture: [0.5, 0.3, 0, 0], grain: 0.6, texture_k: [0.5, 2.5]}
plastic: {colours: ["#2a2c2e", "#d06a24", "#2c6a3c", "#c8c8c4", "#2c4c9a"], emissivity: [0.85, 0.95], gloss: [0.1, 0.5], sheet_j_m2k: [2000, 6000], offset_k: [-1, 1]}
wood: {colours: ["#7a5c3e", "#8f7a5c", "#5c4a3a"], inertia: [300, 600], texture: [0.5, 0.3, 0.6, 0], grain: 0.3, texture_k: [0.2, 0.8]}
stone: {colours: ["#a5a198", "#8a8780"], inertia: [1700, 2600], offset_k: [-0.5, 3], grain: 0.3, texture_k: [0.2, 0.6]}
machinery: {colours: ["#a9aba8", "#74787a"], emissivity: [0.75, 0.95], sheet_j_m2k: [5000, 20000], engine_k: [2, 18], texture: [0.6, 0.6, 0, 0], grain: 0.5, texture_k: [0.5, 2]}
junk: {colours: ["#a9aba8", "#50555a", "#8f7a5c", "#2c4c9a"], emissivity: [0.6, 0.95], gloss: [0, 0.6], sheet_j_m2k: [2000, 20000], offset_k: [-2, 3], engine_k: [0, 10], grain: 0.3, pattern: panels, pattern_m: [2, 9], pattern_strength: [0.5, 1.5], bump: [0, 0.3], texture_k: [1.5, 6]}
lamp: {colours: ["#d8d6cc"], emissivity: [0.8, 0.95], sheet_j_m2k: [5000, 15000], offset_k: [-1, 3], engine_k: [8, 35], glow: [2, 6]}

# Vehicles
car_body: &paint
  colours: ["#e4e4e2", "#d9dadb", "#b4b7ba", "#8c9094", "#55595e", "#1c1d20", "#26282c", "#8f1f20", "#22406e", "#e4e4e2", "#6b5a48", "#3c6a8c", "#c8a030"]
  emissivity: [0.82, 0.96]
  gloss: [0.6, 1]
  sheet_j_m2k: [4000, 12000]
  ventilation: [1, 1.8]
  offset_k: [-1, 1.5]
  indoor_share: [0, 0.12]
  engine_k: [4, 20]
  texture: [0.25, 0.1, 0.1, 0]
  grain: 0.06
  texture_k: [0.5, 5]
  flat_class: truck
car_roof: {<<: *paint, colour_of: car_body, sheet_j_m2k: [3000, 6000], offset_k: [-2, 0.5], indoor_share: [0, 0.1], engine_k: 0}
car_frame: {<<: *paint, colour_of: car_body, sheet_j_m2k: [6000, 30000], offset_k: [-1, 3], indoor_share: [0, 0.28], engine_k: 0}
car_bonnet: {<<: *paint, colour_of: car_body, offset_k: [-1.5, 1], indoor_share: 0, engine_k: [8, 32]}
car_glass: &glass {colours: ["#1c242a", "#26323a", "#14181c"], emissivity: [0.76, 0.92], gloss: 1, sheet_j_m2k: [8000, 30000], ventilation: [1.3, 3.5], offset_k: [-1, 2.5], indoor_share: [0, 0.32], engine_k: [0, 6], texture: [0.2, 0.2, 0, 0], texture_k: [1, 4], flat_class: truck}
sunroof: {<<: *glass, ventilation: [1, 2], offset_k: [-2, 1], indoor_share: [0, 0.2], engine_k: 0}
car_trim: {colours: ["#1e1f21", "#2c2d30"], emissivity: [0.9, 0.96], sheet_j_m2k: [8000, 50000], ventilation: [1, 2], offset_k: [0, 3], engine_k: [6, 28], flat_class: truck}
cargo_box: {<<: *paint, colours: ["#dcdcd8", "#b8bab8", "#2f5a8c", "#8c3a2c", "#4a6a4a"], emissivity: [0.5, 0.93], indoor_share: 0, engine_k: 0, texture_k: [0.1, 0.8], joints_m: [[0.4, 1.3], 0]}
tyre: {colours: ["#1a1a1b"], emissivity: [0.92, 0.96], inertia: [500, 900], offset_k: [0.5, 3], engine_k: [6, 24], flat_class: truck}
wheel_rim: {colours: ["#a4a8aa", "#55595e", "#26282c"], emissivity: [0.5, 0.93], gloss: [0, 0.5], sheet_j_m2k: [10000, 30000], ventilation: [1.5, 3], offset_k: [-1, 2], engine_k: [2, 20], flat_class: truck}
wheel_arch: {colours: ["#0c0c0d"], emissivity: [0.95, 0.98], inertia: [900, 1800], evaporation: [0.7, 0.9], offset_k: [0.5, 4], engine_k: [5, 24], flat_class: truck}
exhaust: {colours: ["#3a3632"], emissivity: [0.6, 0.9], sheet_j_m2k: 9000, engine_k: [15, 80], flat_class: truck}
headlamp: {colours: ["#e0e0d8"], gloss: 0.8, sheet_j_m2k: [4000, 9000], engine_k: [4, 16], glow: [6, 14], flat_class: truck}
taillamp: {colours: ["#b01410"], gloss: 0.8, sheet_j_m2k: [4000, 9000], engine_k: [0, 6], glow: [3, 8], flat_class: truck}

# Boats
boat_hull: {colours: ["#e4e4e2", "#e4e4e2", "#22406e", "#8f1f20", "#55595e", "#d06a24"], emissivity: [0.85, 0.95], gloss: [0.3, 0.9], sheet_j_m2k: [5000, 15000], ventilation: [1.2, 2.5], offset_k: [-1, 2], engine_k: [2, 10], texture: [0.3, 0.2, 0.2, 0], texture_k: [0.3, 2], flat_class: truck}
boat_deck: {colours: ["#d0d0ca", "#8f7a5c", "#8c9094"], inertia: [300, 900], pattern: panels, pattern_m: [6, 20], pattern_strength: [0.3, 1.5], texture_k: [0.5, 2], flat_class: truck}
boat_engine: {colours: ["#1e1f21", "#b4b7ba"], sheet_j_m2k: 12000, engine_k: [10, 45], flat_class: truck}

# People and animals
skin: {colours: ["#d9ab8c", "#b98462", "#8a5a3c", "#5c3c2a"], emissivity: [0.97, 0.99], sheet_j_m2k: 5000, body_share: [0.6, 0.95], flat_class: human}
bare_limb: {colour_of: skin, emissivity: [0.97, 0.99], sheet_j_m2k: 5000, body_share: [0.5, 0.9], flat_class: human}
hair: {colours: ["#1c1816", "#3a2a1e", "#7a5c34", "#8c8a86", "#7c2c2c"], emissivity: [0.92, 0.97], sheet_j_m2k: 1500, ventilation: [1.8, 3], body_share: [0.2, 0.65], flat_class: human}
shirt: &cloth
  colours: ["#22252b", "#d8d8d4", "#2c4270", "#9c2c2c", "#4a5a3c", "#7c7f84", "#c89a3c", "#1a1a1c", "#5a8ab0", "#b06a84"]
  emissivity: [0.88, 0.98]
  sheet_j_m2k: [1000, 3000]
  ventilation: [2, 4]
  body_share: [0.3, 0.7]
  gloss: [0, 0.4]
  texture: [0.2, 0, 0, 0]
  grain: 0.25
  pattern: folds
  pattern_m: [1.2, 3.5]
  pattern_strength: [0.2, 0.9]
  bump: [0.05, 0.35]
  texture_k: [1.5, 8]
  flat_class: human
coat: {<<: *cloth, emissivity: [0.8, 0.97], body_share: [0.05, 0.45]}
sleeve: {<<: *cloth, colour_of: coat, body_share: [0.15, 0.5]}
trousers: {<<: *cloth, colours: ["#26303f", "#1c1c1e", "#4a5468", "#7a705c", "#55575a"], body_share: [0.2, 0.6]}
shoes: {<<: *cloth, colours: ["#1c1c1c", "#d8d8d4", "#5a4634"], body_share: [0.1, 0.45]}
hat: {<<: *cloth, body_share: [0.1, 0.5]}
bag: {<<: *cloth, body_share: [0, 0.12]}
fur: &fur {colours: ["#7a5a3a", "#5a3c28", "#26221e", "#a08058"], emissivity: [0.94, 0.98], sheet_j_m2k: [1500, 4000], ventilation: [2, 4], body_share: [0.25, 0.65], texture: [0.3, 0, 0, 0], grain: 0.3, pattern: tussocks, pattern_m: [1.5, 5], pattern_strength: [0.1, 0.4], texture_k: [1, 5], flat_class: zebra}
wool: {<<: *fur, colours: ["#d4cfc0", "#c4bca8", "#d4cfc0", "#4a4038"], body_share: [0.12, 0.55], bump: [0.1, 0.3]}
short_fur: {<<: *fur, colour_of: fur, body_share: [0.35, 0.8]}
bare_hide: {<<: *fur, colours: ["#6c665e", "#7a6a58"], sheet_j_m2k: [10000, 30000], body_share: [0.35, 0.7], flat_class: elephant}
horn: {colours: ["#6a5e50", "#c9c0a8"], sheet_j_m2k: 5000, ventilation: [3, 5], body_share: [0, 0.25], flat_class: zebra}
plumage: {colours: ["#2a2826", "#d8d8d4", "#6a5a48", "#8a8c90"], emissivity: [0.93, 0.97], sheet_j_m2k: 800, ventilation: [4, 7], body_share: [0.25, 0.7], flat_class: zebra}
wing: {colour_of: plumage, emissivity: [0.85, 0.97], sheet_j_m2k: 400, ventilation: [5, 9], body_share: [0.05, 0.35], flat_class: zebra}

# Drones
drone_shell: {colours: ["#e0e0de", "#2a2b2d", "#6c6f72"], emissivity: [0.83, 0.95], gloss: [0.1, 0.5], sheet_j_m2k: 2000, ventilation: [3, 6], engine_k: [3, 16], flat_class: truck}
drone_gear: {colour_of: drone_shell, emissivity: [0.8, 0.95], sheet_j_m2k: 2000, ventilation: [4, 8], engine_k: [0, 5], flat_class: truck}
payload: {colours: ["#8f7a5c", "#2a2b2d", "#b8b8b4"], sheet_j_m2k: [3000, 20000], ventilation: [2, 4], offset_k: [-2, 6], flat_class: truck}
drone_motor: {colours: ["#303234", "#9a9c9e"], emissivity: [0.8, 0.92], sheet_j_m2k: 8000, ventilation: [4, 8], engine_k: [10, 40], flat_class: truck}
drone_battery: {colours: ["#2a2b2d", "#8a8c8e"], sheet_j_m2k: 9000, ventilation: [3, 5], engine_k: [10, 25], flat_class: truck}
propeller: {colours: ["#242526", "#c8c8c6"], sheet_j_m2k: 1000, ventilation: [10, 20], flat_class: truck}
