"""PyTKET as a compiler: its baseline, its catalogue, and the adapter that runs its passes."""
