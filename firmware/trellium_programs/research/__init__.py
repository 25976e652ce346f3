"""Schemes of the source papers that are superseded or withdrawn. They are for study, not for use."""
