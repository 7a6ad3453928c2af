"""Finding the classes that a profile describes by masks of their colours."""
