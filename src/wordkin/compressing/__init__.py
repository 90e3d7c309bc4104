"""Making a model small: dropping the rows that matter least, and coding the rest."""
