"""People and bots at one table: what the page and the terminal share."""
