"""Laws of (X, Y), the catalogue, and the audit of conditions (i)-(iii)."""
