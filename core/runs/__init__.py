"""Planning and executing runs, under a certificate too."""
