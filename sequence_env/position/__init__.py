"""What stands behind `Game` and `View`: reading, building, following and explaining a position."""
