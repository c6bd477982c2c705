"""The part that each word plays in a vector, and how that is shown."""
