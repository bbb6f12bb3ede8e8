"""How games get played.

A pool hands ranges of games to workers: this process, others on this machine, or Dask's. Each
worker has a referee, which holds the games and runs no code of the user's. It asks each entrant's
player for many moves at a time. A user's player has a process of its own, and gets only views.
"""
