"""The report: one HTML page that needs nothing else, with its figures and tables also as files."""
