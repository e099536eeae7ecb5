"""Reading glTF, GLB and OBJ files into plain arrays."""
