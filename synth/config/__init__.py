"""What environment files may say, and how they are read and layered."""
