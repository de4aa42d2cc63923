"""The compiled engine. It knows arrays of numbers, and nothing of scikit-learn or data frames."""
