"""Finding what a source holds: its splits, its cameras, and which files belong together."""
