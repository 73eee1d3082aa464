"""The default preset's models, which see the whole call and predict each recipe's gain and seconds."""
