"""Training, keeping and applying the user's own models."""
