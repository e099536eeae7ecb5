"""Running a job over many items, resumably. It knows nothing of pictures."""
