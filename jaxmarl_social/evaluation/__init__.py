"""Matches, tournaments, exact best responses and statistics."""
