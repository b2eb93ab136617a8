"""The options of a training run."""

from dataclasses import dataclass

WARM_UP_STEPS = 100
RATES = {"causal": 2e-3, "onsets-velocities": 8e-3, "onsets-frames": 6e-4}  # of each network


@dataclass(frozen=True)
class Recipe:
    """All that decides the result. A run resumes only with the recipe that began it."""

    steps: int = 20_000
    batch: int = 4  # clips a step, over all processes
    rate: float = RATES["causal"]
    cooling: float = 0.6  # the share of the steps over which the rate falls to nothing
    recorded: float = 0.45
    stride: int = 4
    seed: int = 0
    width: int | None = None
    network: str = "causal"
    regression: bool = False

    def rate_at(self, step: int) -> float:
        warming = (step + 1) / min(WARM_UP_STEPS, self.steps / 4)
        left = (1 - step / self.steps) / self.cooling if self.cooling else 1
        return self.rate * min(warming, 1, max(0.01, left))
