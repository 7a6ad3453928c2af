"""Rules of what each press is worth, for games whose rewards pushes and contacts do not explain."""
