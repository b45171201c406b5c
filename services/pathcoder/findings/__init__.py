"""What a report states about a tumour beside its codes: one declaration for each finding, and a few kinds of value."""
