"""Name a selector, and calibrate its confidence gate."""
