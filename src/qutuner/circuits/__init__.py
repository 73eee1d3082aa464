"""Reading, writing, measuring and describing circuits."""
