"""Notes given to the wrong staff by --hands, and by a split at middle C.

python -m benchmarks.hands          on the scores that the costs were not fitted to
python -m benchmarks.hands --fit    finds the costs again, on the others
"""

import sys
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize

from benchmarks.scores import FITTED, HELD_OUT, Score, read_scores
from pianobridge.hands import Costs, Hands

FITTED_NOTES = 600  # of each score


def wrong_hands(score: Score, costs: Costs | None = None, notes: int | None = None) -> int:
    """The notes of a chord arrive in any order, as they do live."""
    hands, times = Hands(costs), score.played()
    order = np.argsort(times)[:notes]
    heard = map(hands.is_left, score.pitches[order].tolist(), times[order].tolist())
    return int((np.array(list(heard)) != score.left[order]).sum())


def wrong_in_hindsight(score: Score) -> int:
    times = score.played()
    order, ends = np.argsort(times), times + 0.9 * score.lengths * 60 / score.tempo
    notes = zip(*(column[order].tolist() for column in (score.pitches, times, ends)), strict=True)
    return int((Hands().in_hindsight(list(notes)) != score.left[order]).sum())


def wrong_split(score: Score) -> int:
    return int(((score.pitches < 60) != score.left).sum())


def fit() -> None:
    scores, start = read_scores(FITTED), np.array(Costs())
    scores += [replace(s, pitches=s.pitches + 7 * (-1) ** n) for n, s in enumerate(scores)]
    scale = np.where(start > 10, 1.0, 0.4 * start)

    def costs(x: np.ndarray) -> Costs:
        return Costs(*np.abs(start + scale * x).round(3).tolist())

    best = minimize(
        lambda x: sum(wrong_hands(score, costs(x), FITTED_NOTES) for score in scores),
        0 * start,
        method="COBYQA",
        options={"maxfev": 150, "initial_tr_radius": 1.5},
    )
    print(costs(best.x), best.fun)


def main() -> None:
    rows = [
        (s.name, len(s.left), wrong_split(s), wrong_hands(s), wrong_in_hindsight(s))
        for s in read_scores(HELD_OUT)
    ]
    rows.append(("all", *np.sum([row[1:] for row in rows], 0)))
    print(f"{'':36} notes  middle C      live  hindsight")
    for name, notes, *wrong in rows:
        print(f"{name:36}{notes:6}", *(f"{count / notes:9.1%}" for count in wrong))


if __name__ == "__main__":
    fit() if "--fit" in sys.argv else main()
