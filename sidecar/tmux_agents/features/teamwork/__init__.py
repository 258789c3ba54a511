"""Telling which agent makes a request, and what agents may do to each other."""
