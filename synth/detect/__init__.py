"""RGB, thermal and fusion detectors, and how they are scored."""
