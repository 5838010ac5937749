"""A package, so that the browser and the shared server end when a worker leaves this folder."""
