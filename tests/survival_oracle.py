"""Survival statistics from their definitions, one time or one pair at a time."""

import numpy as np


def records(events, times):
    return np.rec.fromarrays([np.asarray(events, bool), times], names="event,time").view(np.ndarray)


def random_outcomes(rng, log_hazards, n_times=None):
    """A third or so is censored. With `n_times`, there are only so many distinct times."""
    deaths, ends = rng.exponential(np.exp(-log_hazards)), rng.exponential(2, len(log_hazards))
    times = np.minimum(deaths, ends)
    if n_times:
        times = (times.argsort().argsort() * n_times // len(times)).astype(float)
    return records(deaths < ends, times)


def risk_sets(y, w):
    """The event times, and each row's weight at risk and in events, as [row, time]."""
    times = np.unique(y["time"][y["event"] & (w > 0)])
    own = y["time"][:, None]
    return times, w[:, None] * (own >= times), (w * y["event"])[:, None] * (own == times)


def log_rank(lefts, y, w):
    """The chi-squared statistic of each partition in `lefts[partition, row]`."""
    _, at_risk, events = risk_sets(y, w)
    n, d = at_risk.sum(axis=0), events.sum(axis=0)
    left, right = lefts @ at_risk / n, ~lefts @ at_risk / n
    ties = (at_risk - events).sum(axis=0) / np.maximum(n - np.minimum(d, 1), 1e-300)
    excess, variance = (lefts @ events - left * d).sum(axis=1), (left * right) @ (d * ties)
    return np.divide(excess**2, variance, out=np.zeros(len(lefts)), where=variance > 0)


def curves(y, w, at):
    """Kaplan-Meier's and Nelson-Aalen's."""
    times, at_risk, events = risk_sets(y, w)
    hazards = (times <= np.c_[at]) * events.sum(axis=0) / at_risk.sum(axis=0)
    return (1 - hazards).prod(axis=1), hazards.sum(axis=1)


def concordance(y, risks, w):
    event, time = y["event"], y["time"]
    outlasts = (time > time[:, None]) | ((time == time[:, None]) & ~event)
    pairs = np.outer(w * event, w) * outlasts
    return (pairs * (np.sign(risks[:, None] - risks) + 1) / 2).sum() / pairs.sum()


def cox_loss(y, scores, w):
    """Breslow's negative log partial likelihood, for each unit of weight."""
    _, at_risk, events = risk_sets(y, w)
    return (events * (np.log(np.exp(scores) @ at_risk) - scores[:, None])).sum() / w.sum()
