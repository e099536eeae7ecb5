"""Our own detector: objects as peaks of a heat map. Nothing here comes from Ultralytics."""
