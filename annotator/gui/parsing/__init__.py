"""The parser in the window: pre-annotation, suggestions, learning, raw text and transitions."""
