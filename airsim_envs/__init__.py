"""Labelled captures from AirSim, Colosseum and Cosys-AirSim. It needs nothing else of the project.

`client.Client` speaks the protocol, `level.Level` describes a level, and `session.Session` takes
shots of it and restores the simulator afterwards.
"""
