# A round of `synth adapt`. It lies over centre.yaml and fine-tune.yaml.
model: centre
epochs: 1
learning_rate: 0.001
validate_epochs: false
