"""The DuckDB workspace. All SQL on it is here."""
