"""A run folder and its batch: jobs, resuming, staging, records, outputs and the summary."""
