"""From boxes in each frame to tracks, and from tracks to answers."""
