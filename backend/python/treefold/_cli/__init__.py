"""The commands of `python -m treefold`, but for `bench`."""
