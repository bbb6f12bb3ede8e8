"""The local page of `sequence play`."""
