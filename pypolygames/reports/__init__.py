"""What is said and drawn of training runs."""
