"""The reader of users' files: sources → text → layout → tables → clocks → roles, and a record."""
