"""`sequence bench`: our speed beside the peers', in one run. docs/speed.md gives the method."""
