"""From a name, a file or a training run to a bot."""
