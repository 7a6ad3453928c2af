"""Users' own models, planners and experiments: loading them, and holding them to protocol."""
