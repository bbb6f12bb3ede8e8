"""The kernels that `Game`, `View` and `Batch` call from Python."""
