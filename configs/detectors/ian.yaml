# Yang, Ma and Zakhor's set-up: full-width YOLOv4 on whole frames. The schedule is this project's.
width: 1
image_size: 640
crop: null
learning_rate: 0.001
hold_out: 0.2
