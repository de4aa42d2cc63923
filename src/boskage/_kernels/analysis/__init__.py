"""SHAP values, permutation importance, proximity and quantiles."""
