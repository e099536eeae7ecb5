"""From buffers to pictures and labels."""
