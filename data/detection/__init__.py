"""Find the moments at which a series deserves a case, and follow the trouble behind one."""

from casebench.data.detection.episodes import Detection, Watched, breach_detections, detect, movements
from casebench.data.detection.gaps import silences

__all__ = ["Detection", "Watched", "breach_detections", "detect", "movements", "silences"]
