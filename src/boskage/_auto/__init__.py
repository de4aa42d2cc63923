"""Automatic models: boosted members, judged on folds and blended."""
