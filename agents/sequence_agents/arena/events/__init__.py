"""What is played, and where its games are kept: in a league, or in one that is thrown away."""
