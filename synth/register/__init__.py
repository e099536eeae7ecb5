"""Finding, storing and applying the mapping between a rig's two cameras."""
