"""The environments, one module for each library."""
