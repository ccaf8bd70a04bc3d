"""`python -m treefold run --audit`: the PyTorch ops of a script whose bits can still vary."""
