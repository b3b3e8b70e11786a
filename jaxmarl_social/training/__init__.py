"""The one runner: its programs, schedule and memory. It knows no files."""
