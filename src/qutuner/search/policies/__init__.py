"""What to try next: the learned policy, the paper's schedule, and labelling."""
