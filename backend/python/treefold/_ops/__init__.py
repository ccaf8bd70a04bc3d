"""The public signature of each op. The package's docstring explains the shared parameters."""
