"""The actions and the form that the entries of the `prefix + A` menu open."""
