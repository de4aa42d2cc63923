"""What a fitted model says, and why: text, importances and SHAP values."""
