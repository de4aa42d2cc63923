"""The state that pickles and model files hold."""

from sklearn.base import BaseEstimator


class Stored(BaseEstimator):
    pass
