"""Which special paths have run. They change no result, so a test has no other way to tell."""


def pop_paths():
    """The names of the paths taken since the last call, by any thread."""
    cdef int i
    names = set()
    for i in range(<int>N_PATHS):
        if taken[i]:
            names.add(Path(i).name.lower())
        taken[i] = False
    return names
