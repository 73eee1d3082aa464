"""Whether the default models earn their place, against the best fixed order of recipes."""
