"""The inspector's sections for the selected word."""
