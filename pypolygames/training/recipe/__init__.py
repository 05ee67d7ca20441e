"""What the user chose, what the machine offers, and the stages that follow."""
