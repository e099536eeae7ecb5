# Laid over `centre` when it starts from another `centre` model, such as `--weights thermal`.
learning_rate: 0.002
augment:
  scale: [0.7, 1.4]
  thermal: {contrast: 1.4, gamma: 1.3, brightness: 0.1, share: 0.15}
