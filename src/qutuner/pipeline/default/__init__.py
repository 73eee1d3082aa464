"""The stages of the default preset's bundles. One set of measurements and one training serve them all."""
