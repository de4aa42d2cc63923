"""The exact best split of a node in boosting, from histograms of its rows."""
