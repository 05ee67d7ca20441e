"""What the user chose, what the machine offers, and the defaults that follow."""
