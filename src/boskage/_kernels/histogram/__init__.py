"""The exact best split of a node in boosting, from sums of its rows."""
