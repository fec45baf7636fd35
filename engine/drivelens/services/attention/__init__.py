"""Cameras, videos, and the attention sessions that they leave."""
