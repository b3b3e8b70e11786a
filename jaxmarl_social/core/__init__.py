"""What every layer shares: checked options, registries, errors, metrics and array helpers."""
