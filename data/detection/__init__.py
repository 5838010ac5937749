"""Find the moments at which a series deserves a case."""

from casebench.data.detection.episodes import Detection, detect

__all__ = ["Detection", "detect"]
