"""Videos in, and annotated videos, tracks and pages out."""
