"""Start a server with its grading routes, or find one that is running."""
