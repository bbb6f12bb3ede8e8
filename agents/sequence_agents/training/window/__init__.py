"""The window network's own learner, which plays and learns inside kernels, without torch."""
