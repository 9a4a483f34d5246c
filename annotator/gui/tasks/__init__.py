"""The only threads and processes of the window. Start at `runner.TaskRunner`."""
