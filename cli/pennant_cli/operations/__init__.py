"""What the day-to-day commands read from the hub, change on it, and show."""
