# DJI Zenmuse H20T, 13.5 mm.
# Array, lens and noise follow published figures; the processing ranges are estimates.
array_width_px: 640
lens_fov_deg: 32.2
blur_px: [0.6, 1]
glare: [0.03, 0.1]
smear_px: [0, 0.8]
netd_mk: [35, 50]
fixed_pattern: [0.3, 1]
stripes: [0.1, 0.3]
shading_k: [0.05, 0.4]
denoise: [0.5, 1]
plateau: [0.01, 0.1]
linear_share: [0.1, 0.3]
tail_rejection: [0.001, 0.015]
max_gain_per_k: [20, 60]
centring: [0.2, 0.9]
detail_gain: [1.1, 2]
detail_levels: [8, 40]
edge_noise_levels: [2, 10]
video_blur_px: [0.3, 0.7]
black_level: [0, 20]
white_level: [240, 255]
codec_quality: [70, 95]
