"""From frozen parameters and a training set to trees. Nothing here knows an estimator."""
