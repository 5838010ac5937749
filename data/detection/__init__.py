"""Find the moments at which a series deserves a case."""

from casebench.data.detection.episodes import Detection, movements, silences

__all__ = ["Detection", "movements", "silences"]
