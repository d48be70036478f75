"""A policy on a robot: sensors in, velocities out. It needs no Ray, and no torch unless camera models are used."""
