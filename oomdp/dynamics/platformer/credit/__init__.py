"""Credit assignment: which touch, floor or action each outcome is owed to."""
