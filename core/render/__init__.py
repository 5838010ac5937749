"""Results as people read them: wording, HTML and exports."""
