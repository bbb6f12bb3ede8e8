"""How games get played, in a worker.

The `referee` holds the games, with their hidden cards, and runs no code of the user's. A user's
bot is a `LocalBot` inside a `BotProcess`, and gets only views.
"""
