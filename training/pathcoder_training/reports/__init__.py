"""Training of the report models: data, supervision, networks and evaluation."""
