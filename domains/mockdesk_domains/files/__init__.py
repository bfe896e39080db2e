"""Read suites from files as people save them, and know the line of every value."""
