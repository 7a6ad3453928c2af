"""What earlier releases stored of the `dynamics` model, converted to what it stores today."""
