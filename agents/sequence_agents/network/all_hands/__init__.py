"""A value that sees all hands and never the order of the deck. It judges luck; no bot uses it."""
