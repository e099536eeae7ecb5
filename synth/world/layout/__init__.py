"""Laying out a scene: the roads and lots of its tile, and who lives where."""
