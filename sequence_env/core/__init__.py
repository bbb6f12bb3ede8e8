"""The compiled kernels: the one implementation of the rules.

Nothing here checks its arguments. `Game` and `Batch` do that before they call in.
"""
