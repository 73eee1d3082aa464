"""Many circuits under one budget. Those of the same structure share a search."""
