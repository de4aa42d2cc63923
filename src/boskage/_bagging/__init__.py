"""Ensembles of members: their draws, out-of-bag results and calibration."""
