"""Processes that compile and check, and can be killed."""
