"""Whole jobs, such as an import or a run. Pages, commands and Python all call these."""
