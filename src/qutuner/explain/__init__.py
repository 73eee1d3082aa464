"""A result's report as words, as a picture and as a page."""
