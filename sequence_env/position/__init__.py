"""What stands behind `Game` and `View`: reading, building, storing and explaining a position."""
