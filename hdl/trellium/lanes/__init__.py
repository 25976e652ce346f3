"""The lanes: threads that walk instructions, and the row-wide pipeline that they share."""
