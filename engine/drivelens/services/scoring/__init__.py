"""Scores and what changes them: policies, reviews and coaching."""
