"""`sequence evaluate`, from a checkout."""

import sys

from sequence_agents.cli import main

if __name__ == "__main__":
    sys.exit(main(["evaluate", *sys.argv[1:]]))
