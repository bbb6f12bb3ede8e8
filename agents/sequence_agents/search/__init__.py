"""One search, given a policy and a judge, and the one check for a move that wins at once."""
