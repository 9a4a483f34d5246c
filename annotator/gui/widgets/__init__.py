"""Widgets shared by several plugins."""
