"""The search over recipes: a pool of killable workers, what to try next, and what may win."""
