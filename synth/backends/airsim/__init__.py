"""The glue between a render and `airsim_envs`."""
