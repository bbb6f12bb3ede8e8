"""The networks and their weights. Nothing here imports torch."""
