"""The methods that QuTuner is compared with."""
