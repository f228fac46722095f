"""The reader of users' files: bytes → text → layout → columns → roles → record."""
