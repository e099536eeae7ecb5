"""From a scene to buffers of light, radiance, depth and instance ids."""
