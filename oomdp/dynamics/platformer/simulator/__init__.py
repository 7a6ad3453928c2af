"""The platformer's laws as arrays, and the compiled code that runs them a tick at a time."""
