"""Newton steps and hessians of the Poisson, Tweedie and gamma losses, in one pass over the rows."""

from libc.math cimport INFINITY

from ..common.fast_math cimport fast_exp, fast_log
from ..common.threads cimport ThreadPool
from ..common.types cimport intp, own_doubles, vectorised

cdef enum:
    PART = 1024

cdef double MOST_SCORE = 700  # up to which `fast_exp` holds
cdef double LEAST_RATIO = 1e-300  # of a target to its mean, for the logarithm

ctypedef struct Deviances:
    const double* raw
    const double* y
    const double* weights
    double* hessians
    double* targets
    double* losses
    intp n
    double power
    double least_score
    double hessian_scale


def score_log_link(
    const double[::1] raw, const double[::1] y, const double[::1] weights, double[::1] hessians,
    double[::1] targets, double[::1] losses, double power, double least_score,
    double hessian_scale, ThreadPool threads,
):
    """Fill in `hessians`, `targets` and `losses`, for a variance of the mean to this `power`.

    A loss is half the deviance, but for 1 < power < 2 without the term in y alone.
    """
    cdef Deviances job = Deviances(
        &raw[0], &y[0], &weights[0], &hessians[0], &targets[0], &losses[0], raw.shape[0], power,
        least_score, hessian_scale,
    )
    with nogil:
        threads.run_ranges(score_parts, &job, (job.n - 1) // PART + 1, True)


cdef void score_parts(void* context, intp first, intp end, int thread) noexcept nogil:
    cdef intp part
    for part in range(first, end):
        score_part((<Deviances*>context)[0], part * PART)


cdef vectorised score_part(Deviances job, intp start) noexcept nogil:
    score_rows(
        job, start, min(<intp>PART, job.n - start), job.hessians + start, job.targets + start,
        job.losses + start,
    )


cdef inline void score_rows(
    Deviances job, intp start, intp n, own_doubles hessians, own_doubles targets, own_doubles losses
) noexcept nogil:
    cdef double ratios[PART]  # y / mean
    cdef double scales[PART]  # mean ** (2 - power)
    cdef double curvature, below = job.power - 1, above = 2 - job.power
    cdef double least = job.least_score, most = MOST_SCORE, least_ratio = LEAST_RATIO
    cdef intp i
    for i in range(n):
        losses[i] = min(max(job.raw[start + i], least), most)
        scales[i] = fast_exp(losses[i])
        ratios[i] = job.y[start + i] / scales[i]
    for i in range(n if below else 0):
        scales[i] = fast_exp(above * losses[i])
    for i in range(n):
        curvature = below * ratios[i] + above
        targets[i] = (ratios[i] - 1) / curvature
        losses[i] = scales[i] * curvature
        hessians[i] = job.weights[start + i] * losses[i] * job.hessian_scale
    if below == 0:
        for i in range(n):
            losses[i] += job.y[start + i] * (fast_log(max(ratios[i], least_ratio)) - 1)
    elif above == 0:
        for i in range(n):
            losses[i] -= 1 + fast_log(max(ratios[i], least_ratio))
    else:
        for i in range(n):
            losses[i] *= 1 / (below * above)
    for i in range(n):
        losses[i] = losses[i] if job.raw[start + i] < most else INFINITY  # it has diverged
