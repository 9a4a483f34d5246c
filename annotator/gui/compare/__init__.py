"""The Compare panel: scores, agreement, adjudication and merge conflicts."""
