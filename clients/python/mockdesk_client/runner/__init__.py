"""Play a run's episodes: a driver for each kind of agent, and the workers that hold them to a timeout."""
