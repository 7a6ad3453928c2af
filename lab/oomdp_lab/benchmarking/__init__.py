"""Training and scoring games over seeds, beside published agents."""
