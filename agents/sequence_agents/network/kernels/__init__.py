"""The window network's compiled parts. They check nothing."""
