"""Tagging and parsing with Stanza."""
