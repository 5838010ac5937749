"""Find the moments at which a series deserves a case, and follow the trouble behind one."""

from casebench.data.detection.episodes import Detection, Watched, detect, lasting_breaches, movements
from casebench.data.detection.gaps import silences

__all__ = ["Detection", "Watched", "detect", "lasting_breaches", "movements", "silences"]
