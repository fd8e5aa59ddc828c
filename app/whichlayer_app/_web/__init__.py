"""`whichlayer serve`: the server, its pages, and the runs that they start."""
