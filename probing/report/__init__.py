"""Figures and a page from finished runs."""
