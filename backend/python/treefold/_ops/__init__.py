"""The direct calls. The build writes functions.py, with each op's signature, from the catalog."""
