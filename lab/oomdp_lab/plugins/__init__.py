"""Users' own models, planners and experiments: loading them, and checking what they return."""
