"""The three papers' detectors, built on Ultralytics' layers and loss."""
