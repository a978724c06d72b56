"""Laws that meet (i)-(iii), or break exactly one of them, by construction."""
