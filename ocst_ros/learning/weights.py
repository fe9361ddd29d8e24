"""How two learners are weighed against each other."""


def fusion_weights(first_error: float, second_error: float, small: float) -> tuple[float, float]:
    """OCST's Eq. (7) and (8), and CoRSVM's Eq. (9): 1 - error / (sum of errors + small), scaled to sum to 1."""
    total = first_error + second_error + small
    first, second = 1 - first_error / total, 1 - second_error / total
    return first / (first + second), second / (first + second)
