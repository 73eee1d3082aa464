"""Our own passes, as catalogue entries for either compiler."""
