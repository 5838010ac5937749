"""Evidence items, their builders, and the tools through which agents fetch them."""
