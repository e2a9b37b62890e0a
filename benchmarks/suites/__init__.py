"""One module per benchmark, each with `run(quick)`."""
