"""The main window, the editor state and the extension points that plugins use."""
