"""Parts of the Models and Model pages."""
