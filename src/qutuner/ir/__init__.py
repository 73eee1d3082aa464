"""The native circuit form, and the ways between it and Qiskit's."""
