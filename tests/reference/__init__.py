"""A slow, plain model of the rules, which shares no code with the core that it checks."""
