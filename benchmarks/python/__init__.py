"""`python -m treefold bench`: treefold races its peers on the same cases."""
