"""Drivers, vehicles and groups, and who drives what."""
