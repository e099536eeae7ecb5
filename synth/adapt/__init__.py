"""From a user's footage to an environment that resembles it, and to a detector for its camera."""
