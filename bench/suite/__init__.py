"""The benchmark runner. workloads.py says what is measured, and the other modules how."""
