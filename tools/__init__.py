"""Building, packaging and checking treefold. Standard library only."""
