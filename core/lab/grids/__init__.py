"""The bundled study grids."""
