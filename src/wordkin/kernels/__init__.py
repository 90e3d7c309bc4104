"""The compiled maths. Everything here takes and returns arrays and scalars only."""
