# A round of `synth adapt`. It lies over centre.yaml and fine-tune.yaml.
model: centre
epochs: 1
image_size: 640
learning_rate: 0.001
validate_epochs: false
