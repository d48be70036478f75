"""A rendered street whose truth is known: a sample to try, and a proof of the steps."""
