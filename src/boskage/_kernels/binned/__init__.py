"""The binned split finder: at most 256 bins a feature, and one integer a histogram cell."""
