"""Finished games on disk, and taking a tournament up again."""
