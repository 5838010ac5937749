"""The exam: generated cases whose truth is known."""

from casebench.data.synthetic.challenges import CHALLENGES
from casebench.data.synthetic.exam import Exam, Planted, plant
from casebench.data.synthetic.scenarios import SCENARIOS

__all__ = ["CHALLENGES", "SCENARIOS", "Exam", "Planted", "plant"]
