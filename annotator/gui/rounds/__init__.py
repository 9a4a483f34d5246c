"""The Team menu and panel: rounds, exercises, grades, review levels and git."""
