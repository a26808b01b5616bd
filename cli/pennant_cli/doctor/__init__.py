"""Examines a hub, and says how to fix what it finds. Start at `checks`."""
