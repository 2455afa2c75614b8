"""What agents ask of the person, and the rules that answer for them."""
