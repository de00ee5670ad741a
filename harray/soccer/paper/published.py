"""Tables 2, 3 and 5 of Suzuki and Nakashima (2019): 1,000 matches of HELIOS2018 against agent2d."""

from harray.soccer.paper.inputs import INPUTS

_ERRORS: dict[tuple[int, str, int], tuple[float, float, float]] = {  # for 2, 24 and 46 inputs
    (2, "Model 1", 1): (3.94, 3.84, 3.51),
    (2, "Model 2", 5): (3.38, 3.36, 3.32),
    (2, "Model 3", 5): (3.76, 3.57, 3.45),
    (2, "Model 4", 5): (3.31, 3.11, 3.07),
    (3, "LSTM", 3): (1.27, 0.67, 0.62),
    (3, "LSTM", 5): (1.89, 1.12, 1.34),
    (5, "Single", 1): (3.94, 3.84, 3.51),
    (5, "Multiple-Past", 3): (3.70, 3.62, 3.53),
    (5, "Multiple-Past", 5): (3.76, 3.57, 3.45),
    (5, "Multiple-Future", 3): (3.33, 3.35, 3.28),
    (5, "Multiple-Future", 5): (3.31, 3.11, 3.07),
    (5, "Multiple-Predict", 3): (3.63, 3.55, 3.44),
    (5, "Multiple-Predict", 5): (3.77, 3.59, 4.09),
}


def published_error(table: int, model: str, inputs: int | str, situations: int) -> float | None:
    errors = _ERRORS.get((table, model, situations))
    return errors[INPUTS.index(inputs)] if errors and inputs in INPUTS else None
