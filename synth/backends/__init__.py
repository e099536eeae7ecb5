"""Where pictures come from: the embedded renderer, or AirSim."""
