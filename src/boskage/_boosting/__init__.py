"""Gradient boosting apart from its estimators: objectives, the loop of rounds, held-out rows."""
