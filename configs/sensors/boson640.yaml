# FLIR Boson 640 with the 14 mm lens.
# Array, lens and noise follow published figures; the processing ranges are estimates.
array_width_px: 640
lens_fov_deg: 32
blur_px: [0.42, 0.7]
glare: [0.03, 0.1]
smear_px: [0, 0.8]
netd_mk: [40, 60]
fixed_pattern: [0.5, 1.5]
stripes: 0.35
row_stripes: [0, 0.5]
shading_k: [0.05, 0.4]
denoise: [0, 0.5]
plateau: [0.01, 0.1]
linear_share: [0.1, 0.3]
tail_rejection: [0, 0.003]
max_gain_per_k: [20, 60]
centring: [0.2, 0.9]
detail_gain: [1.1, 2]
detail_levels: [0, 20]
black_level: 0
white_level: 255
codec_quality: 100
