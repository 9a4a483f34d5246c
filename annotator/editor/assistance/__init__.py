"""Headless parts of parser assistance: requests, confidence, text splitting and retokenization."""
