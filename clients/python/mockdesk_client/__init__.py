"""HTTP clients, the runner and the built-in agents."""
