"""What an automatic fit tried and kept, as tables of text with a row of headings."""

import numpy as np

from ..explain.wording import show_number, show_share

_TOP_COLUMNS = 10


def member_table(results: dict[str, np.ndarray]) -> list[tuple[str, ...]]:
    rows: list[tuple[str, ...]] = [
        ("member", "depth", "columns", "rate", "rounds", "loss", "weight")
    ]
    for k in results["loss"].argsort(kind="stable"):
        own = {name: values[k] for name, values in results.items()}
        settings = own["member"], own["max_depth"], own["n_features"], f"{own['learning_rate']:.2g}"
        weight = show_share(own["weight"]) if own["weight"] else "dropped"
        rows.append(
            (*map(str, settings), f"{own['n_rounds']:.0f}", show_number(own["loss"]), weight)
        )
    return rows


def derived_table(labels: list[str], shares: np.ndarray) -> list[tuple[str, ...]]:
    top = np.argsort(-shares, kind="stable")[:_TOP_COLUMNS]
    return [("strongest", "importance"), *((labels[j], show_share(shares[j])) for j in top)]
