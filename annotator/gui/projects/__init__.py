"""Creating a project, and editing its settings, tag set and guidelines."""
