"""The exam: generated cases whose truth is known."""

from casebench.data.synthetic.deep import plant_deep
from casebench.data.synthetic.exam import DEFAULT_CASES, Exam, Planted, plant

__all__ = ["DEFAULT_CASES", "Exam", "Planted", "plant", "plant_deep"]
