"""Where the run stands, and what tells it to step, wait or stop."""
